import * as Command from "@effect/cli/Command"
import * as Effect from "effect/Effect"
import { checkChangeSet, checkCovenant, type Covenant, verdict } from "../../Covenant.js"
import * as Embedded from "../../Embedded.js"
import { type Memory, memorySearch } from "../../Memory.js"
import type { Unjudged } from "../../Verdict.js"
import { type Engine, engine, json, root } from "./engine.js"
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
      loaded._tag === "Upheld"
        ? ok("config", "loads")
        : problem(
            "config",
            loaded.reason,
            "correct it, or run pdks-effect init if there is none; every check is blocked until then"
          ),
      takesFlag
        ? ok("unattended", "--unattended is accepted")
        : problem(
            "unattended",
            unattended.reason,
            "upgrade pdks, or use --engine embedded; every tool call is blocked until then"
          ),
      yield* examineMemory(repoRoot, executable)
    ]
  })

const describe = ({ check, state, detail, advice }: Finding): string =>
  `${state.padEnd(8)}${check}: ${detail}${advice === undefined ? "" : `\n→ ${advice}`}`.replaceAll("\n", "\n        ")

export const doctor = Command.make(
  "doctor",
  { root, engine, json },
  Effect.fnUntraced(function* ({ root, engine, json }) {
    const layer = engine.name === "pdks" ? engine.layer : Embedded.layerWith({ timeout: engine.timeout, dryRun: true })
    const findings = yield* Effect.provide(examine(root, engine), layer)
    yield* print(json ? JSON.stringify({ findings, engine: engine.name }) : findings.map(describe).join("\n"))
    yield* exitWith(findings.some(({ state }) => state === "problem") ? 3 : 0)
  })
).pipe(Command.withDescription("Check the engine, the config and the memory, and say what to do about each."))
