import * as Effect from "effect/Effect"
import { readFileSync } from "node:fs"
import { checkChangeSet, checkCovenant, type Covenant, verdict } from "../../Covenant.js"
import * as Embedded from "../../Embedded.js"
import { findConfig, parseConfig } from "../../internal/engine/config/configFile.js"
import { type Memory, memorySearch } from "../../Memory.js"
import type { Unjudged } from "../../Verdict.js"
import { type Command, makeCommand } from "./command.js"
import { chooseEngine, type Engine, engineOptions, json, root } from "./engine.js"
import { exitWith, print } from "./output.js"

interface Finding {
  readonly check: "engine" | "config" | "unattended" | "memory"
  readonly state: "ok" | "note" | "problem"
  readonly detail: string
  readonly advice?: string
}

const ok = (check: Finding["check"], detail: string): Finding => ({ check, state: "ok", detail })

const problem = (check: Finding["check"], detail: string, advice: string): Finding => ({
  check,
  state: "problem",
  detail: detail.trim(),
  advice
})

/** An entry that is written as a glob, or has a space, loads without a word and protects less than it seems to. */
const examineEntry = (entry: string): Array<Finding> => {
  if (entry.includes("*")) {
    const detail = `the protected path '${entry}' is taken literally, not as a glob`
    return [problem("config", detail, "name the file or the folder itself; it is then protected at any depth")]
  }
  if (!/\s/.test(entry.trim())) return []
  const detail = `no shell command can be matched to the protected path '${entry}', which has a space`
  return [{ check: "config", state: "note", detail, advice: "rename it, or run pdks-effect diff after each turn" }]
}

/** For a config that the engine has loaded, and so validated. */
const examineEntries = (root: string): Effect.Effect<Array<Finding>> =>
  Effect.try(() => {
    const name = findConfig(root)
    const config = name === undefined ? {} : parseConfig(name, readFileSync(`${root}/${name}`))
    return ((config as { protectedPaths?: Array<string> }).protectedPaths ?? []).flatMap(examineEntry)
  }).pipe(Effect.catchAll(({ error }) => Effect.succeed([problem("config", (error as Error).message, "correct it")])))

const configAdvice = (reason: string): string =>
  reason.includes("no Polydeukes config found")
    ? "parents are not searched: give the config's folder as --root, or run pdks-effect init if there is none"
    : "correct it; every check is blocked until then"

const examineMemory = (root: string, executable: string | undefined): Effect.Effect<Finding, never, Memory> =>
  Effect.match(memorySearch({ root, query: "doctor", limit: 1, executable }), {
    onSuccess: () => ok("memory", "search works"),
    onFailure: ({ reason }) => {
      if (reason.includes("memory.include is not declared")) {
        const advice = "to search your Markdown, list its globs under memory.include in the config"
        return { check: "memory", state: "note", detail: "not configured", advice }
      }
      const advice = reason.includes("pdks-memory")
        ? "install pdks-memory, or use --engine embedded"
        : "correct the config, and its memory block"
      return problem("memory", reason.split("\n", 1)[0]!.replace(/, for example:$/, ""), advice)
    }
  })

const engineAdvice = (name: Engine["name"], { kind, reason }: Unjudged): string => {
  if (reason.startsWith("the root ")) return "correct --root"
  if (kind === "Timeout") return "raise --timeout"
  return name === "pdks" ? "install pdks, correct --executable, or use --engine embedded" : "give no --executable"
}

const examine = (
  repoRoot: string,
  { label, name, executable }: Engine
): Effect.Effect<Array<Finding>, never, Covenant | Memory> =>
  Effect.gen(function* () {
    // With nothing to judge, only the set-up can fail. A diff is sent without --unattended, and an input with it.
    const options = { repoRoot, executable, telemetryPath: "/dev/null" }
    const loaded = yield* verdict(checkChangeSet({ ...options, diff: "" }))
    if (loaded._tag === "Unjudged") return [problem("engine", `${label}: ${loaded.reason}`, engineAdvice(name, loaded))]
    const input = { toolCalls: [], subagentSpawns: [], userMessages: [] }
    const unattended = yield* verdict(checkCovenant({ ...options, input }))
    // A broken config is reached only after the flag was accepted. Its reason then goes on to say how to repair it.
    const takesFlag =
      unattended._tag === "Upheld" ||
      (loaded._tag === "Blocked" && unattended.reason.startsWith(loaded.reason.trimEnd()))
    return [
      ok("engine", label),
      ...(loaded._tag === "Upheld"
        ? [ok("config", "loads"), ...(yield* examineEntries(repoRoot))]
        : [problem("config", loaded.reason, configAdvice(loaded.reason))]),
      takesFlag
        ? ok("unattended", "--unattended is accepted")
        : problem(
            "unattended",
            unattended.reason,
            "upgrade pdks, or use --engine embedded; every tool call is blocked until then"
          ),
      // A search would only stumble on the same config.
      ...(loaded._tag === "Upheld" ? [yield* examineMemory(repoRoot, executable)] : [])
    ]
  })

const describe = ({ check, state, detail, advice }: Finding): string =>
  `${state.padEnd(8)}${check}: ${detail}${advice === undefined ? "" : `\n→ ${advice}`}`.replaceAll("\n", "\n        ")

export const doctor: Command = makeCommand({
  description: "Check the engine, the config and the memory, and say what to do about each.",
  options: { root, ...engineOptions, json },
  run: ({ root, json, ...given }) =>
    Effect.gen(function* () {
      const engine = chooseEngine(given)
      const layer =
        engine.name === "pdks" ? engine.layer : Embedded.layerWith({ timeout: engine.timeout, dryRun: true })
      const findings = yield* Effect.provide(examine(root, engine), layer)
      yield* print(json ? JSON.stringify({ findings, engine: engine.name }) : findings.map(describe).join("\n"))
      yield* exitWith(findings.some(({ state }) => state === "problem") ? 3 : 0)
    })
})
