import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { posix } from "node:path"
import { checkChangeSet, checkCovenant, type Covenant, type Options, verdict } from "../../Covenant.js"
import * as Embedded from "../../Embedded.js"
import { memoryHealth } from "../../internal/engine/search/health.js"
import { enterRoot } from "../../internal/verbs/root.js"
import { type Memory, memorySearch } from "../../Memory.js"
import type { Blocked, Unjudged, Verdict } from "../../Verdict.js"
import { makeCommand, type PlainCommand } from "./command.js"
import { chooseEngine, configLayer, type Engine, engineOptions, json, root } from "./engine.js"
import { exitWith, inline, print } from "./output.js"
import { globAdvice, globComplaint, isMeantAsGlob, protectedEntries, writtenConfig } from "./protectedEntries.js"

interface Diagnosis {
  readonly check: "engine" | "config" | "unattended" | "memory"
  readonly state: "ok" | "note" | "problem"
  readonly detail: string
  readonly advice?: string
}

const ok = (check: Diagnosis["check"], detail: string): Diagnosis => ({ check, state: "ok", detail })

const withAdvice =
  (state: "note" | "problem") =>
  (check: Diagnosis["check"], detail: string, advice: string): Diagnosis => ({
    check,
    state,
    detail: detail.trim(),
    advice
  })

const [note, problem] = [withAdvice("note"), withAdvice("problem")]

const engineAdvice = ({ name }: Engine, { kind }: Unjudged): string => {
  if (kind === "Timeout") return "raise --timeout"
  return name === "pdks" ? "install pdks, correct --executable, or use --engine embedded" : "give no --executable"
}

/** What to do about each key that an earlier Polydeukes accepted. */
const removedKeys = {
  languages: "delete the key 'languages', which Polydeukes no longer has",
  changeSetDisciplines: "move the entries of 'changeSetDisciplines', which Polydeukes no longer has, to 'disciplines'"
}

const configAdvice = (root: string, { fault }: Blocked): string => {
  if (fault === "ConfigMissing") {
    return "parents are not searched: give the config's folder as --root, or run pdks-effect init if there is none"
  }
  const config = writtenConfig(root)
  const steps = Object.entries(removedKeys).flatMap(([key, step]) => (key in config ? step : []))
  return `${steps.join("; ") || "correct it"}; every check is blocked until then`
}

/** Such entries load without a word, and protect less than they seem to. */
const examineEntry = (root: string, entry: string): Array<Diagnosis> => {
  if (isMeantAsGlob(root, entry)) return [problem("config", globComplaint(entry), globAdvice(entry))]
  if (entry.includes("\\") && !existsSync(`${root}/${entry}`)) {
    return [problem("config", inline(`the protected path '${entry}' has a backslash`), "separate folders with /")]
  }
  if (entry.startsWith("~/")) {
    const detail = inline(`the ~ of the protected path '${entry}' is not expanded, so it stops no write tool`)
    return [note("config", detail, "list the absolute path too")]
  }
  if (!/\s/.test(entry.trim())) return []
  const detail = `no shell command can be matched to the protected path '${inline(entry)}', which has a space`
  return [note("config", detail, "run commands in a transaction, which judges what they change")]
}

const examineUnattended = (outcome: Verdict): Diagnosis => {
  // The config is read only after the flag was accepted.
  const reachedConfig = outcome._tag === "Blocked" && outcome.fault !== undefined && outcome.fault !== "Usage"
  if (outcome._tag === "Upheld" || reachedConfig) return ok("unattended", "--unattended is accepted")
  const advice = "upgrade pdks, or use --engine embedded; every tool call is blocked until then"
  return problem("unattended", outcome.reason, advice)
}

const missingFolder = ({ glob, folder }: { readonly glob: string; readonly folder: string }): Diagnosis =>
  problem(
    "memory",
    inline(`'${glob}' is included, but there is no ${folder} inside the root`),
    "create it, or correct memory.include"
  )

/** A rule's glob may name a folder, so it is easy to write one here, where it can never give a document. */
const unmatchedGlob = (root: string, glob: string): Diagnosis =>
  existsSync(`${root}/${glob}/`)
    ? problem(
        "memory",
        inline(`'${glob}' is a folder, so it includes no file`),
        inline(`write '${posix.join(glob, "**/*.md")}'`)
      )
    : note("memory", inline(`'${glob}' includes no .md file`), "write one, or correct memory.include or memory.exclude")

const examineMemory = Effect.fnUntraced(function* (root: string, { executable, name }: Engine) {
  const health = memoryHealth(root)
  if (health.state === "unconfigured") {
    const advice = "to search your Markdown, list its globs under memory.include in the config"
    return [note("memory", "not configured", advice)]
  }
  const searched = yield* Effect.merge(memorySearch({ root, query: "doctor", limit: 1, executable }))
  if (searched._tag === "Unavailable") {
    const blamesPdks = name === "pdks" && health.state === "configured"
    const advice = blamesPdks ? "install pdks-memory, or use --engine embedded" : "correct the config's memory block"
    return [problem("memory", searched.reason.split("\n", 1)[0]!, advice)]
  }
  const { missing = [], unmatched = [], misread = [] } = health.state === "configured" ? health : {}
  const globs = [...missing.map(missingFolder), ...unmatched.map((glob) => unmatchedGlob(root, glob))]
  const works = globs.some(({ state }) => state === "problem") ? [] : [ok("memory", "search works")]
  const files = misread.map(({ path, flaw }) =>
    note("memory", inline(`${path} is read only in part: ${flaw}`), "correct it, or add it to memory.exclude")
  )
  return [...works, ...globs, ...files]
})

const examine = (given: Options, engine: Engine): Effect.Effect<Array<Diagnosis>, never, Covenant | Memory> =>
  Effect.gen(function* () {
    const root = enterRoot(given.repoRoot)
    if (typeof root !== "string") return [problem("engine", `${engine.label}: ${root.reason}`, "correct --root")]
    // With nothing to judge, only the set-up can fail. A diff is sent without --unattended, and an input with it.
    const options = { ...given, executable: engine.executable, telemetryPath: "/dev/null" }
    const loaded = yield* verdict(checkChangeSet({ ...options, diff: "" }))
    if (loaded._tag === "Unjudged") {
      return [problem("engine", `${engine.label}: ${loaded.reason}`, engineAdvice(engine, loaded))]
    }
    const input = { toolCalls: [], subagentSpawns: [], userMessages: [] }
    const unattended = examineUnattended(yield* verdict(checkCovenant({ ...options, input })))
    // A search would only stumble on the same config.
    if (loaded._tag === "Blocked") {
      return [ok("engine", engine.label), problem("config", loaded.reason, configAdvice(root, loaded)), unattended]
    }
    const entries = protectedEntries(root).flatMap((entry) => examineEntry(root, entry))
    const memory = yield* examineMemory(root, engine)
    return [ok("engine", engine.label), ok("config", "loads"), ...entries, unattended, ...memory]
  })

const describe = ({ check, state, detail, advice }: Diagnosis): string =>
  `${state.padEnd(8)}${check}: ${detail}${advice === undefined ? "" : `\n→ ${advice}`}`.replaceAll("\n", "\n        ")

export const doctor: PlainCommand = makeCommand({
  description: "Check the engine, the config and the memory, and say what to do about each.",
  options: { root, ...engineOptions, configLayer, json },
  run: ({ root, configLayer, json, ...given }) =>
    Effect.gen(function* () {
      const engine = chooseEngine(given)
      const layer =
        engine.name === "pdks" ? engine.layer : Embedded.layerWith({ timeout: engine.timeout, dryRun: true })
      const findings = yield* Effect.provide(examine({ repoRoot: root, configLayer }, engine), layer)
      yield* print(json ? JSON.stringify({ findings, engine: engine.name }) : findings.map(describe).join("\n"))
      yield* exitWith(findings.some(({ state }) => state === "problem") ? 3 : 0)
    })
})
