// Waived rules are judged separately from the others, so that their findings cannot crowd out those that block.
import { maxFindings } from "../../core/limits.js"
import { judgeText } from "../../core/outcome.js"
import type { Config } from "../config/config.js"
import { judgeCalls } from "./calls.js"

/** In a diff, every protected path is enforced by this built-in rule. */
export const protectedPathsRule = "self-mod"

export const judgeWithWaivers: typeof judgeCalls = (proposal, config, settings, run) => {
  const { waived = [] } = settings
  if (waived.length === 0) return judgeCalls(proposal, config, settings, run)
  const part = (isWaived: boolean): Config => ({
    ...config,
    disciplines: config.disciplines.filter(({ id }) => waived.includes(id) === isWaived),
    entriesAt: waived.includes(protectedPathsRule) === isWaived ? config.entriesAt : () => []
  })
  const held = judgeCalls(proposal, part(false), settings, run)
  // A waived rule that cannot judge the input still blocks, even under "advise".
  const lifted = judgeCalls(proposal, part(true), { ...settings, enforce: "advise" }, run)

  const rows = held.rows.concat(lifted.rows.filter(([, label]) => waived.includes(label)))
  const outcomes = [held.outcome, lifted.outcome]
  const text = outcomes.map(judgeText).join("")
  const findings = outcomes
    .flatMap((each) => ("findings" in each ? each.findings : []))
    .sort((a, b) => Number(b.level === "block") - Number(a.level === "block"))
    .slice(0, maxFindings)
  const isUpheld = outcomes.every(({ _tag }) => _tag === "Upheld")
  return {
    rows,
    outcome: isUpheld ? { _tag: "Upheld", advisories: text, findings } : { _tag: "Blocked", reason: text, findings }
  }
}
