import { posix } from "node:path"
import { escapeName } from "../runtime/escapes.js"
import { appendLog } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { under } from "../runtime/paths.js"

export type Event = "passed" | "advised" | "blocked" | "witnessed" | "skipped" | "unattributed"

export type Row = readonly [event: Event, label: string, subject: string, detail?: string]

export const telemetryPath = (run: Run, flag: string | undefined, configured?: string): string => {
  const given = flag ?? run.env.POLYDEUKES_TELEMETRY_PATH
  if (given) return under(run.root, given)
  return configured === undefined ? `${run.root}/.polydeukes/roi.log` : posix.resolve(run.root, configured)
}

/** A field as the log holds it. */
export const logField = (text: string): string =>
  /[^ -~]/.test(text) ? escapeName(text.replace(/[\t\r\n]/g, " ")) : text

// A longer text would outlive a collection, and be copied piece by piece.
const rowsPerAppend = 1000

/** Gives the number of bytes that the log should have grown by. */
export const appendRows = (run: Run, path: string, rows: ReadonlyArray<Row>): number => {
  if (run.dryRun || rows.length === 0) return 0
  const time = new Date(run.now()).toISOString()
  let bytes = 0
  for (let start = 0; start < rows.length; start += rowsPerAppend) {
    let lines = ""
    for (const [event, label, subject, detail] of rows.slice(start, start + rowsPerAppend)) {
      lines += `${time}\t${event}\t${logField(label)}\t${logField(subject)}${detail ? `\t${logField(detail)}` : ""}\n`
    }
    appendLog(path, lines)
    bytes += Buffer.byteLength(lines)
  }
  return bytes
}
