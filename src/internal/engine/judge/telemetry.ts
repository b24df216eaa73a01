import { posix } from "node:path"
import { escapeName } from "../runtime/escapes.js"
import { appendLog } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { under } from "../runtime/paths.js"

export type TelemetryEvent = "passed" | "advised" | "blocked" | "witnessed" | "skipped" | "unattributed"

export type Row = readonly [event: TelemetryEvent, label: string, subject: string, detail?: string]

export const telemetryPath = (run: Run, flag: string | undefined, configured?: string): string => {
  const given = flag ?? run.env.POLYDEUKES_TELEMETRY_PATH
  if (given) return under(run.root, given)
  return configured === undefined ? `${run.root}/.polydeukes/roi.log` : posix.resolve(run.root, configured)
}

/** Escapes a field, so that it cannot add a column or a row to the log. */
export const logField = (text: string): string =>
  /[^ -~]/.test(text) ? escapeName(text.replace(/[\t\r\n]/g, " ")) : text

// Rows are written in batches. One very long string would survive garbage collections, which would copy it each time.
const rowsPerAppend = 1000

/** Appends the rows to the log, and returns the number of bytes by which the log should have grown. */
export const appendRows = (run: Run, path: string, rows: ReadonlyArray<Row>): number => {
  if (run.dryRun || rows.length === 0) return 0
  const time = new Date(run.now()).toISOString()
  let bytes = 0
  for (let start = 0; start < rows.length; start += rowsPerAppend) {
    let lines = ""
    for (const [event, label, subject, detail] of rows.slice(start, start + rowsPerAppend)) {
      // Only a JSON list of offenders quotes the project's files, so no other detail needs masking.
      const shown = detail?.startsWith("[") && run.mask ? run.mask(detail, subject) : detail
      lines += `${time}\t${event}\t${logField(label)}\t${logField(subject)}${shown ? `\t${logField(shown)}` : ""}\n`
    }
    appendLog(path, lines)
    bytes += Buffer.byteLength(lines)
  }
  return bytes
}
