import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Logger from "effect/Logger"
import { StampsComparer } from "../internal/workspace/snapshot/comparer.js"
import type { Comparer } from "../internal/workspace/snapshot/stamps.js"
import { dispatch } from "./cli/dispatch.js"
import { exitStatus, warnNow } from "./cli/output.js"
import { abortOnSignals, hearSignals } from "./cli/signals.js"

/** The script that starts this bundle passes a comparer, if it has given one a head start. */
declare const STARTED_COMPARER: Comparer | undefined

// If the process ends before the command has finished, its status must not permit anything.
process.exitCode = 3

// Stdout holds results alone, so what the library logs goes to stderr.
const logger = Logger.replace(
  Logger.defaultLogger,
  Logger.make(({ message }) => warnNow(String(message)))
)

const signal = abortOnSignals()

const command = Effect.provide(exitStatus(dispatch(process.argv.slice(2))), logger)

const main = STARTED_COMPARER === undefined ? command : Effect.provideService(command, StampsComparer, STARTED_COMPARER)

void Effect.runPromiseExit(main, { signal }).then(async (exit) => {
  await hearSignals()
  process.exit(signal.aborted ? 130 : Exit.isSuccess(exit) ? exit.value : 3)
})
