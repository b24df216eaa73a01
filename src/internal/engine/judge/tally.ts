import { maxFindings } from "../../core/limits.js"
import type { Finding } from "../../core/outcome.js"
import type { Row } from "./telemetry.js"

/** What the judges of one check have said so far. */
export interface Tally {
  readonly rows: Array<Row>
  readonly messages: Array<string>
  readonly findings: Readonly<Record<Finding["level"], Array<Finding>>>
}

export const newTally = (): Tally => ({ rows: [], messages: [], findings: { block: [], advise: [] } })

/** Takes no more of `found` than a verdict can list. */
export const addFindings = ({ findings }: Tally, level: Finding["level"], found: Iterable<Finding>): void => {
  if (findings[level].length >= maxFindings) return
  for (const finding of found) if (findings[level].push(finding) === maxFindings) return
}

export const listedFindings = ({ findings }: Tally): Array<Finding> =>
  findings.block.concat(findings.advise).slice(0, maxFindings)
