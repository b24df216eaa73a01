// The embedded judge: a check in, an outcome out.
import { attempt, fail, Fault } from "../../core/fault.js"
import {
  blockedBy,
  type CheckOutcome,
  failedClosedPrefix,
  type JudgeFault,
  unreadableInput
} from "../../core/outcome.js"
import type { Check } from "../../core/request.js"
import { isString, withoutBom } from "../../core/values.js"
import type { Config } from "../config/config.js"
import { makeConfigLoader, NoConfig } from "../config/configCache.js"
import { readDiff } from "../diff/reader.js"
import { escapeLines } from "../runtime/escapes.js"
import type { Run } from "../runtime/run.js"
import { withBaseline } from "./baseline.js"
import { judgeCalls } from "./calls.js"
import { type Proposal, proposalOf } from "./input.js"
import { tryRepair } from "./repair.js"
import { appendRows, telemetryPath } from "./telemetry.js"

const utf8 = new TextDecoder()

const proposed = (check: Check): Proposal => {
  if ("input" in check) return proposalOf(check.input)
  if ("unreadable" in check) return fail(check.unreadable)
  return { ...readDiff(isString(check.diff) ? withoutBom(check.diff) : utf8.decode(check.diff)), files: check.files }
}

const asLines = (messages: ReadonlyArray<string>): string =>
  messages.map((message) => `${escapeLines(message)}\n`).join("")

/** Without a `fault`, it is the input that could not be read. */
const failClosed = ({ message }: Fault, fault: JudgeFault | undefined, log: string, run: Run): CheckOutcome => {
  appendRows(run, log, [["blocked", "covenant-check", "-"]])
  return fault === undefined ? unreadableInput(message) : blockedBy(fault, message, `${failedClosedPrefix}${message}\n`)
}

// A deep value, or a pattern on a long text, can exhaust the stack. That refusal must leave its row too.
const withinStack = <A>(work: () => A): A => {
  try {
    return work()
  } catch (error) {
    // By name, since the error may come from the deadline's realm.
    if ((error as Error).name === "RangeError")
      return fail(`a rule cannot read this input: ${(error as Error).message}`)
    throw error
  }
}

const judge = (check: Check, config: Config, run: Run): CheckOutcome => {
  const log = telemetryPath(run, check.telemetryPath, config.logPath)
  const proposal = attempt(() => proposed(check))
  if (proposal instanceof Fault) return failClosed(proposal, undefined, log, run)

  const judgeProposal = (): CheckOutcome => {
    if (proposal.toolCalls.length === 0) return { _tag: "Upheld", advisories: "", findings: [] }
    const judged = attempt(() => withinStack(() => judgeCalls(proposal, config, check, run)))
    if (judged instanceof Fault) return failClosed(judged, "Evaluation", log, run)
    appendRows(run, log, judged.rows)
    const text = asLines(judged.messages)
    return judged.isBlocked
      ? { _tag: "Blocked", reason: text, findings: judged.findings }
      : { _tag: "Upheld", advisories: text, findings: judged.findings }
  }
  return proposal.session === undefined || run.dryRun
    ? judgeProposal()
    : withBaseline(config.entries, log, run, judgeProposal)
}

/** The returned function keeps the configs that it has compiled. */
export const makeJudge = (): ((check: Check, run: Run) => CheckOutcome) => {
  const load = makeConfigLoader()
  return (check, run) => {
    const refuseConfig = (error: Fault): CheckOutcome => {
      const fault = error instanceof NoConfig ? "ConfigMissing" : "ConfigInvalid"
      return failClosed(error, fault, telemetryPath(run, check.telemetryPath), run)
    }
    const loaded = attempt(() => load(run.root, check.configLayer))
    if (loaded instanceof Fault) return refuseConfig(loaded)
    const { config } = loaded
    if (!(config instanceof Fault)) return judge(check, config, run)

    const calls = "input" in check ? check.input.toolCalls : "unreadable" in check ? check.toolCalls : undefined
    const repaired = tryRepair(loaded, config, calls, run.root)
    if (repaired instanceof Fault) return refuseConfig(repaired)
    const { name, logPath } = repaired
    appendRows(run, telemetryPath(run, check.telemetryPath, logPath), [["advised", "covenant-check", name]])
    const advisory = `covenant check: ${name} does not load (${config.message}) — this call rewrites it into one that does; advised, not judged`
    return { _tag: "Upheld", advisories: `${advisory}\n`, findings: [] }
  }
}
