// Holds a check to the rules under `adapters.effect`, beside an engine that ignores them.
import { attempt, Fault } from "../../core/fault.js"
import { maxFindings } from "../../core/limits.js"
import {
  blockedBy,
  type CheckOutcome,
  failedClosedPrefix,
  type Finding,
  NoAnswer,
  unreadableInput
} from "../../core/outcome.js"
import type { Check } from "../../core/request.js"
import type { ConfigFile } from "../config/config.js"
import { tryRepair } from "../judge/repair.js"
import { appendRows, type Row, telemetryPath } from "../judge/telemetry.js"
import { escapeLines, escapeName } from "../runtime/escapes.js"
import type { Run } from "../runtime/run.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { type Break, breaksOf } from "./breaks.js"
import { readAdapterConfig } from "./config.js"
import { findingLine } from "./findingLine.js"
import type { Project } from "./projects.js"
import type { AdapterRule } from "./rules.js"

export { readAdapterConfig }

/** Either the final outcome, if the engine need not be asked, or a function that adds to the engine's outcome. */
export type Amendment = CheckOutcome | ((outcome: CheckOutcome) => CheckOutcome)

type Log = (rows: ReadonlyArray<Row>) => void

/** As for any config that does not load, the one call let through is the edit that mends it. */
const judgeRepair = (file: ConfigFile, error: Fault, check: Check, run: Run, log: Log): CheckOutcome => {
  const calls = "input" in check ? check.input.toolCalls : undefined
  const loads = tryRepair({ file, layer: undefined, config: error }, error, calls, run)
  const mended =
    loads instanceof Fault
      ? loads
      : readAdapterConfig({ ...file, bytes: Buffer.from(calls![0]!.fileChange!.post!) }).rules
  log([mended instanceof Fault ? ["blocked", "covenant-check", "-"] : ["advised", "covenant-check", file.name]])
  if (mended instanceof Fault) {
    const message =
      mended === loads
        ? mended.message
        : `${error.message} — this call's result does not load either: ${mended.message}`
    return blockedBy("ConfigInvalid", message, `${failedClosedPrefix}${escapeLines(message)}\n`)
  }
  const advisories = `covenant check: ${file.name} does not load (${escapeLines(error.message)}) — this call rewrites it into one that does; advised, not judged\n`
  return { _tag: "Upheld", advisories, findings: [] }
}

const findingOf = ({ rule: { id, why, blocks }, message, ...place }: Break, { enforce }: Check): Finding => ({
  rule: id,
  level: blocks && enforce === "block" ? "block" : "advise",
  message: escapeName(message),
  ...place,
  ...(why !== "" && { why })
})

const blockingFirst = (findings: ReadonlyArray<Finding>): Array<Finding> =>
  findings.toSorted((a, b) => Number(b.level === "block") - Number(a.level === "block")).slice(0, maxFindings)

const withFindings = (outcome: Exclude<CheckOutcome, NoAnswer>, own: ReadonlyArray<Finding>): CheckOutcome => {
  const words = own.map(findingLine).join("") + (outcome._tag === "Upheld" ? outcome.advisories : outcome.reason)
  const findings = blockingFirst([...own, ...outcome.findings])
  return outcome._tag === "Blocked" || own.some(({ level }) => level === "block")
    ? { _tag: "Blocked", reason: words, findings }
    : { _tag: "Upheld", advisories: words, findings }
}

const findingsUnder = (
  rules: ReadonlyArray<AdapterRule>,
  check: Check,
  run: Run,
  project: Project
): Array<Finding> | NoAnswer => {
  const breaks = unlessTooLarge(() => attempt(() => breaksOf(rules, check, run.root, project.secrets)))
  if (breaks instanceof Fault) return unreadableInput(escapeName(breaks.message))
  return breaks instanceof NoAnswer ? breaks : blockingFirst(breaks.map((each) => findingOf(each, check)))
}

export const judgeAdapterRules = (check: Check, run: Run, project: Project): Amendment => {
  const { rules, logPath } = project.config()
  const log: Log = (rows) => void appendRows(run, telemetryPath(run, check.telemetryPath, logPath), rows)
  if (rules instanceof Fault) return judgeRepair(project.file!, rules, check, run, log)
  const own = rules.length === 0 ? [] : findingsUnder(rules, check, run, project)
  run.deadline.check()

  return (outcome) => {
    // If the engine failed, that failure is the outcome, and these rules add nothing.
    if (outcome._tag === "NoAnswer" || (outcome._tag === "Blocked" && outcome.fault !== undefined)) return outcome
    if (own instanceof NoAnswer) log([["blocked", "covenant-check", "-"]])
    if (own instanceof NoAnswer) return own
    if (own.length === 0) return outcome
    log(own.map(({ level, rule, path = "-" }) => [level === "block" ? "blocked" : "advised", rule, path]))
    return withFindings(outcome, own)
  }
}
