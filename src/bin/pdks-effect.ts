#!/usr/bin/env node
import * as CliConfig from "@effect/cli/CliConfig"
import * as Command from "@effect/cli/Command"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeTerminal from "@effect/platform-node/NodeTerminal"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import { arrange } from "./cli/arrange.js"
import { capabilities } from "./cli/capabilities.js"
import { check } from "./cli/check.js"
import { diff } from "./cli/diff.js"
import { doctor } from "./cli/doctor.js"
import { init } from "./cli/init.js"
import { exitStatus, mistake, withPlainConsole } from "./cli/output.js"
import { replay } from "./cli/replay.js"
import { run as runPipeline } from "./cli/run.js"
import { search } from "./cli/search.js"

/** Set by the bundler. */
declare const PACKAGE_VERSION: string

const subcommands = [diff, check, search, init, doctor, replay, runPipeline, capabilities] as const

const command = Command.make("pdks-effect", {}, () => mistake("name a command; pdks-effect --help lists them")).pipe(
  Command.withDescription(
    "Judges diffs and tool calls by a project's Polydeukes rules. Exit 0 upheld, 2 blocked, 3 unjudged."
  ),
  Command.withSubcommands(subcommands)
)

const run = Command.run(command, { name: "pdks-effect", version: PACKAGE_VERSION, executable: "pdks-effect" })

// Until a command has ended, whatever ends the process must not read as consent.
process.exitCode = 3

arrange(process.argv.slice(2), subcommands).pipe(
  Effect.flatMap((args) => run(["node", "pdks-effect", ...args])),
  withPlainConsole,
  exitStatus,
  Effect.provide(
    Layer.mergeAll(
      NodeFileSystem.layer,
      NodePath.layer,
      NodeTerminal.layer,
      CliConfig.layer({ isCaseSensitive: true, showBuiltIns: false, showTypes: false })
    )
  ),
  NodeRuntime.runMain({
    disablePrettyLogger: true,
    // The default teardown exits 0 after Ctrl-C.
    teardown: (exit, onExit) => {
      const status = Exit.isSuccess(exit) ? Number(exit.value) : Cause.isInterruptedOnly(exit.cause) ? 130 : 3
      process.exitCode = status
      onExit(status)
    }
  })
)
