// The embedded judge: a check in, an outcome out.
import { attempt, fail, Fault } from "../../core/fault.js"
import {
  blockedBy,
  type CheckOutcome,
  failedClosedPrefix,
  type JudgeFault,
  NoAnswer,
  unreadableInput
} from "../../core/outcome.js"
import type { Check } from "../../core/request.js"
import { isString, withoutBom } from "../../core/values.js"
import type { Config } from "../config/config.js"
import { type LoadConfig, type Loaded, makeConfigLoader, NoConfig } from "../config/configCache.js"
import { readDiff } from "../diff/reader.js"
import { Interrupted, spend } from "../runtime/deadline.js"
import { escapeLines, escapeName } from "../runtime/escapes.js"
import type { Run } from "../runtime/run.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { makeBaseline } from "./baseline.js"
import type { Judged } from "./calls.js"
import { type Proposal, proposalOf } from "./input.js"
import { withPlacedEntries } from "./protection.js"
import { tryRepair } from "./repair.js"
import { appendRows, telemetryPath } from "./telemetry.js"
import { judgeWithWaivers } from "./waivers.js"

const utf8 = new TextDecoder()

const proposed = (check: Check, run: Run): Proposal => {
  if ("input" in check) return proposalOf(check.input)
  if ("unreadable" in check) return fail(check.unreadable)
  const { diff, files } = check
  const proposal = run.deadline.metered(() => {
    spend(100 * diff.length)
    const text = isString(diff) ? withoutBom(diff) : utf8.decode(diff)
    return attempt(() => readDiff(text, run.deadline.check, run.root))
  })
  // The reader's faults quote paths.
  return proposal instanceof Fault ? fail(escapeName(proposal.message)) : { ...proposal, files }
}

const refusal = (outcome: CheckOutcome): Judged => ({ outcome, rows: [["blocked", "covenant-check", "-"]] })

const failClosed = (fault: JudgeFault, { message }: Fault): Judged =>
  refusal(blockedBy(fault, message, `${failedClosedPrefix}${escapeLines(message)}\n`))

// A deep value or a long match can overflow the stack. That becomes a `Fault`, so the refusal is still logged.
const withinStack = <A>(work: () => A): A => {
  try {
    return work()
  } catch (error) {
    // By name, since the error may come from the deadline's realm.
    if ((error as Error).name !== "RangeError") throw error
    return fail(`a rule cannot read this input: ${(error as Error).message}`)
  }
}

const judgeProposal = (proposal: Proposal, config: Config, check: Check, run: Run): Judged => {
  if (proposal.toolCalls.length === 0) return { outcome: { _tag: "Upheld", advisories: "", findings: [] }, rows: [] }
  const judged = unlessTooLarge(() => attempt(() => withinStack(() => judgeWithWaivers(proposal, config, check, run))))
  if (judged instanceof NoAnswer) return refusal(judged)
  if (judged instanceof Fault) return failClosed("Evaluation", judged)
  const { otherReading, ...rest } = proposal
  if (otherReading === undefined || judged.outcome._tag !== "Upheld") return judged
  const { outcome } = judgeProposal({ ...rest, toolCalls: otherReading.toolCalls }, config, check, run)
  return outcome._tag === "Upheld"
    ? judged
    : refusal(unreadableInput(escapeName(`unified diff: ${otherReading.doubt}`)))
}

const withRowsLogged = ({ outcome, rows }: Judged, check: Check, run: Run, configuredLog?: string): CheckOutcome => {
  appendRows(run, telemetryPath(run, check.telemetryPath, configuredLog), rows)
  return outcome
}

const judgeRepair = (loaded: Loaded, error: Fault, check: Check, run: Run): CheckOutcome => {
  const calls = "input" in check ? check.input.toolCalls : "unreadable" in check ? check.toolCalls : undefined
  const repaired = tryRepair(loaded, error, calls, run)
  if (repaired instanceof Fault) return withRowsLogged(failClosed("ConfigInvalid", repaired), check, run)
  const { name, logPath } = repaired
  const advisories = `covenant check: ${name} does not load (${escapeLines(error.message)}) — this call rewrites it into one that does; advised, not judged\n`
  const outcome: CheckOutcome = { _tag: "Upheld", advisories, findings: [] }
  return withRowsLogged({ outcome, rows: [["advised", "covenant-check", name]] }, check, run, logPath)
}

/** The returned function keeps the configs that it has compiled, and what it knows of their protected files. */
export const makeJudge = (load: LoadConfig = makeConfigLoader()): ((check: Check, run: Run) => CheckOutcome) => {
  const withBaseline = makeBaseline()

  const judge = (check: Check, run: Run): CheckOutcome => {
    const loaded = attempt(() => load(run.root, check.configLayer, run.deadline))
    if (loaded instanceof Fault) {
      return withRowsLogged(
        failClosed(loaded instanceof NoConfig ? "ConfigMissing" : "ConfigInvalid", loaded),
        check,
        run
      )
    }
    const { config } = loaded
    if (config instanceof Fault) return judgeRepair(loaded, config, check, run)

    const proposal = unlessTooLarge(() => attempt(() => proposed(check, run)))
    if (proposal instanceof Fault || proposal instanceof NoAnswer) {
      const outcome = proposal instanceof Fault ? unreadableInput(escapeLines(proposal.message)) : proposal
      return withRowsLogged(refusal(outcome), check, run, config.logPath)
    }
    const judgeIt = (): Judged => judgeProposal(proposal, withPlacedEntries(config, run), check, run)
    if (proposal.session === undefined || run.dryRun) return withRowsLogged(judgeIt(), check, run, config.logPath)
    const log = telemetryPath(run, check.telemetryPath, config.logPath)
    return withBaseline(config.entries, log, run, proposal, judgeIt)
  }

  return (check, run) => {
    try {
      return judge(check, run)
    } catch (error) {
      if (error instanceof Interrupted) return new NoAnswer("Signal", `the check was ${error.message}`)
      if (error instanceof NoAnswer) return error
      throw error
    }
  }
}
