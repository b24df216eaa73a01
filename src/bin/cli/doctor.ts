import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { dirname, posix } from "node:path"
import { checkChangeSet, checkCovenant, type Covenant, type Options, verdict } from "../../Covenant.js"
import * as Embedded from "../../Embedded.js"
import { Fault } from "../../internal/core/fault.js"
import { readAdapterConfig } from "../../internal/engine/adapter/config.js"
import { makeProjects } from "../../internal/engine/adapter/projects.js"
import { memoryHealth } from "../../internal/engine/search/health.js"
import { unlessThrown } from "../../internal/core/values.js"
import type { Host } from "../../internal/hosts/hooks/events.js"
import { missingEvents, parseSettings } from "../../internal/hosts/hooks/hookSettings.js"
import { disablesHooks } from "../../internal/hosts/hooks/keepHooks.js"
import { textOfFile } from "../../internal/workspace/service/files.js"
import { hosts } from "../../internal/hosts/hooks/hosts.js"
import { hookLastFired } from "./agents.js"
import { enterRoot } from "../../internal/verbs/root.js"
import { type Memory, memorySearch } from "../../Memory.js"
import type { Blocked, Unjudged, Verdict } from "../../Verdict.js"
import { makeCommand, type PlainCommand } from "./command.js"
import { chooseEngine, configLayer, type ChosenEngine, engineOptions, json, root } from "./engine.js"
import { exitWith, inline, print } from "./output.js"
import { globAdvice, globComplaint, isMeantAsGlob, protectedEntries, writtenConfig } from "./protectedEntries.js"

interface Diagnosis {
  readonly check: "engine" | "config" | "rules" | "unattended" | "hooks" | "memory"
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

const engineAdvice = ({ name }: ChosenEngine, { kind }: Unjudged): string => {
  if (kind === "Timeout") return "raise --timeout"
  return name === "pdks" ? "install pdks, correct --executable, or use --engine embedded" : "leave out --executable"
}

/** Advice for each config key that an earlier Polydeukes accepted and the current one refuses. */
const removedKeys = {
  languages: "delete the key 'languages', which Polydeukes no longer has",
  changeSetDisciplines: "move the entries of 'changeSetDisciplines', which Polydeukes no longer has, to 'disciplines'"
}

const configAdvice = (root: string, { fault }: Blocked): string => {
  if (fault === "ConfigMissing") {
    return "parent folders are not searched: give the config's folder as --root, or run pdks-effect init if there is none"
  }
  const config = writtenConfig(root)
  const steps = Object.entries(removedKeys).flatMap(([key, step]) => (key in config ? step : []))
  return `${steps.join("; ") || "correct it"}; every check is blocked until then`
}

/** Finds protected paths that load without an error, but protect less than they seem to. */
const examineEntry = (root: string, entry: string): Array<Diagnosis> => {
  if (isMeantAsGlob(root, entry)) return [problem("config", globComplaint(entry), globAdvice(entry))]
  if (entry.includes("\\") && !existsSync(`${root}/${entry}`)) {
    return [problem("config", inline(`the protected path '${entry}' has a backslash`), "separate folders with /")]
  }
  if (!/\s/.test(entry.trim())) return []
  const detail = `the protected path '${inline(entry)}' has a space, so it is not recognised in a shell command`
  return [note("config", detail, "run commands in a transaction, which judges what they change")]
}

const withoutRule = {
  irreversible: "nothing stops a command that cannot be undone, such as a forced push",
  secret: "nothing keeps .env files and private keys from the model"
}

const suggestRules = (root: string): Array<Diagnosis> => {
  const { rules } = makeProjects(readAdapterConfig)(root).config()
  return Object.entries(withoutRule)
    .filter(([kind]) => !(rules instanceof Fault) && !rules.some((rule) => rule.kind === kind))
    .map(([kind, detail]) => note("rules", detail, `run: pdks-effect rule add ${kind}`))
}

/** Examines one agent's hooks. It reports nothing if the project has no settings folder for that agent. */
const examineHooks = Effect.fnUntraced(function* (root: string, name: string, host: Host) {
  if (!existsSync(dirname(`${root}/${host.hooksFile}`))) return []
  const [settings, ...others] = host.settingsFiles.map((file) =>
    parseSettings(unlessThrown(() => textOfFile(`${root}/${file}`)))
  )
  const [missing, install] = [missingEvents(host, settings), `run: pdks-effect install ${name}`]
  if (missing.length === Object.keys(host.events).length)
    return [note("hooks", `${host.name} is not guarded here`, install)]
  if (missing.length > 0)
    return [problem("hooks", `${host.hooksFile} lacks the guard's hooks for ${missing.join(", ")}`, install)]
  if ([settings, ...others].some(disablesHooks))
    return [problem("hooks", `${host.name} has all hooks turned off here`, "remove disableAllHooks from its settings")]
  const fired = yield* hookLastFired(name, root)
  if (fired === undefined)
    return [note("hooks", `${host.name}'s hooks are installed, but have never run`, host.nextSteps)]
  return [ok("hooks", `${host.name}'s hooks last ran at ${fired.toISOString()}`)]
})

const examineUnattended = (outcome: Verdict): Diagnosis => {
  // pdks reads the config only after it has accepted `--unattended`, so a config fault shows that it knows the flag.
  const reachedConfig = outcome._tag === "Blocked" && outcome.fault !== undefined && outcome.fault !== "Usage"
  if (outcome._tag === "Upheld" || reachedConfig) return ok("unattended", "the engine can judge an agent's tool calls")
  const advice = "upgrade pdks, or use --engine embedded; every tool call is blocked until then"
  return problem("unattended", outcome.reason, advice)
}

const missingFolder = ({ glob, folder }: { readonly glob: string; readonly folder: string }): Diagnosis =>
  problem(
    "memory",
    inline(`'${glob}' is included, but there is no ${folder} inside the root`),
    "create it, or correct memory.include"
  )

/** In a rule, a glob may name a folder. It is easy to write the same in `memory.include`, where it matches nothing. */
const unmatchedGlob = (root: string, glob: string): Diagnosis =>
  existsSync(`${root}/${glob}/`)
    ? problem(
        "memory",
        inline(`'${glob}' is a folder, so it includes no file`),
        inline(`write '${posix.join(glob, "**/*.md")}'`)
      )
    : note("memory", inline(`'${glob}' includes no .md file`), "write one, or correct memory.include or memory.exclude")

const examineMemory = Effect.fnUntraced(function* (root: string, { executable, name }: ChosenEngine) {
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
    note("memory", inline(`${path} cannot be searched fully: ${flaw}`), "correct it, or add it to memory.exclude")
  )
  return [...works, ...globs, ...files]
})

const examine = (given: Options, engine: ChosenEngine): Effect.Effect<Array<Diagnosis>, never, Covenant | Memory> =>
  Effect.gen(function* () {
    const root = enterRoot(given.repoRoot)
    if (typeof root !== "string") return [problem("engine", `${engine.label}: ${root.reason}`, "correct --root")]
    // Both checks are empty, so only the set-up can make them fail. The diff is sent without `--unattended` and the
    // input with it, which reveals a pdks that is too old to know that flag.
    const options = { ...given, executable: engine.executable, telemetryPath: "/dev/null" }
    const loaded = yield* verdict(checkChangeSet({ ...options, diff: "" }))
    if (loaded._tag === "Unjudged") {
      return [problem("engine", `${engine.label}: ${loaded.reason}`, engineAdvice(engine, loaded))]
    }
    const input = { toolCalls: [], subagentSpawns: [], userMessages: [] }
    const unattended = examineUnattended(yield* verdict(checkCovenant({ ...options, input })))
    // The memory is not examined, because a search would fail on the same config.
    if (loaded._tag === "Blocked") {
      return [ok("engine", engine.label), problem("config", loaded.reason, configAdvice(root, loaded)), unattended]
    }
    const entries = protectedEntries(root).flatMap((entry) => examineEntry(root, entry))
    const memory = yield* examineMemory(root, engine)
    const hooks = (yield* Effect.forEach(Object.entries(hosts), ([name, host]) =>
      examineHooks(root, name, host)
    )).flat()
    return [
      ok("engine", engine.label),
      ok("config", "loads"),
      ...entries,
      ...suggestRules(root),
      unattended,
      ...hooks,
      ...memory
    ]
  })

/** The name `unattended` comes from the pdks flag that this check tests, and would tell a person nothing. */
const labelOf = (check: Diagnosis["check"]): string => (check === "unattended" ? "tool calls" : check)

const describe = ({ check, state, detail, advice }: Diagnosis): string =>
  `${state.padEnd(8)}${labelOf(check)}: ${detail}${advice === undefined ? "" : `\n→ ${advice}`}`.replaceAll(
    "\n",
    "\n        "
  )

export const doctor: PlainCommand = makeCommand({
  description: "Check the engine, the config, the agents' hooks and the memory, and say what to do about each.",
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
