import { posix } from "node:path"
import { appendLog } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { under } from "../runtime/paths.js"

export type Event = "passed" | "advised" | "blocked" | "witnessed" | "skipped" | "unattributed"

export type Row = readonly [event: Event, label: string, subject: string, detail?: string]

export const telemetryPath = (run: Run, flag: string | undefined, configured = ".polydeukes/roi.log"): string => {
  const given = flag ?? run.env.POLYDEUKES_TELEMETRY_PATH
  return given ? under(run.root, given) : posix.resolve(run.root, configured)
}

export const appendRows = (run: Run, path: string, rows: ReadonlyArray<Row>): void => {
  if (run.dryRun || rows.length === 0) return
  const time = new Date(run.now()).toISOString()
  const line = (row: Row): string => `${time}\t${row.map((field) => field?.replace(/[\t\r\n]/g, " ")).join("\t")}\n`
  appendLog(path, rows.map(line).join(""))
}
