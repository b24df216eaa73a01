import { maxBytes, maxFindings } from "../../core/limits.js"
import type { Finding } from "../../core/outcome.js"
import { spend } from "../runtime/deadline.js"
import { escapeLines } from "../runtime/escapes.js"
import { refuseAsTooLarge } from "../runtime/tooLarge.js"
import type { Row } from "./telemetry.js"

/** The rows, messages and findings that one check has produced so far. */
export interface Tally {
  readonly rows: Array<Row>
  readonly messages: Array<string>
  /** The total length of the messages. */
  printed: number
  readonly findings: Readonly<Record<Finding["level"], Array<Finding>>>
}

export const newTally = (): Tally => ({ rows: [], messages: [], printed: 0, findings: { block: [], advise: [] } })

const mostRows = 2_000_000

export const addRow = ({ rows }: Tally, row: Row): void => {
  if (rows.push(row) > mostRows) refuseAsTooLarge("the files and rules give", mostRows, "verdicts")
}

export const addMessage = (tally: Tally, message: string): void => {
  spend(20 * message.length)
  if ((tally.printed += message.length) > maxBytes) refuseAsTooLarge("the messages have", maxBytes, "characters")
  tally.messages.push(`${escapeLines(message)}\n`)
}

/** Adds findings until the verdict's limit is reached. The rest of `found` is never computed. */
export const addFindings = ({ findings }: Tally, level: Finding["level"], found: Iterable<Finding>): void => {
  if (findings[level].length >= maxFindings) return
  for (const finding of found) if (findings[level].push(finding) === maxFindings) return
}

export const listedFindings = ({ findings }: Tally): Array<Finding> =>
  findings.block.concat(findings.advise).slice(0, maxFindings)
