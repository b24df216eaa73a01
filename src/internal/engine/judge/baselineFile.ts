// Reads and writes the baseline file, and makes the telemetry rows for entries that differ from it.
import { randomUUID } from "node:crypto"
import { renameSync, rmSync, writeFileSync } from "node:fs"
import { StringDecoder } from "node:string_decoder"
import { attempt, orFault } from "../../core/fault.js"
import { inWrittenOrder, isArray, isObject, isString, own } from "../../core/values.js"
import { readChunks, recordMode, unlessUnreadable, writeRecord } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import type { Survey } from "./survey.js"
import { logField, type Row } from "./telemetry.js"

/** A row with one of these events means that a change was let through, so it explains a changed hash. */
export const explainingEvents: ReadonlyArray<string> = ["witnessed", "advised", "bypassed"]

const jsonOrFault = (text: string): unknown => attempt(() => orFault("", (): unknown => JSON.parse(text)))

/**
 * Returns the subjects that no well-formed row since `cutAt` explains. The log is read in chunks, because it may be far
 * larger than memory.
 */
const unexplained = (subjects: ReadonlyArray<string>, log: string, cutAt: string, run: Run): Array<string> => {
  const open = new Set(subjects.map(logField))
  const readLine = (line: string): void => {
    if (line < cutAt) return
    const [time = "", event = "", , subject = "", detail, surplus] = line.split("\t", 6)
    if (time < cutAt || surplus !== undefined || !explainingEvents.includes(event) || !open.has(subject)) return
    if (detail === undefined || isArray(jsonOrFault(detail))) open.delete(subject)
  }
  const decoder = new StringDecoder()
  let unfinished = ""
  unlessUnreadable(() =>
    readChunks(log, (chunk) => {
      run.deadline.check()
      const lines = decoder.write(chunk).split("\n")
      // No row comes near this length, so a longer line need not be kept whole.
      lines[0] = unfinished.slice(0, 2 ** 24) + lines[0]
      unfinished = lines.pop()!
      lines.forEach(readLine)
    })
  )
  readLine(unfinished)
  return subjects.filter((subject) => open.has(logField(subject)))
}

export const compareBaseline = (
  path: string,
  bytes: Buffer | undefined,
  surveys: ReadonlyArray<Survey>,
  log: string,
  run: Run
): Array<Row> => {
  const stored = bytes && jsonOrFault(bytes.toString())
  if (!isObject(stored) || !isObject(stored.entries) || !Object.values(stored.entries).every(isString)) {
    return [["unattributed", "baseline", path]]
  }
  const known = stored.entries
  const changed = surveys.filter(({ entry, hash }) => (own(known, entry) ?? hash) !== hash).map(({ entry }) => entry)
  if (changed.length === 0) return []
  const cutAt = isString(stored.cutAt) ? stored.cutAt : ""
  return unexplained(changed, log, cutAt, run).map((entry) => ["unattributed", "baseline", entry])
}

/** Writes the baseline, and returns the bytes that the file should now hold. */
export const storeBaseline = (path: string, surveys: ReadonlyArray<Survey>, cutAt: number): Buffer => {
  const entries = inWrittenOrder(surveys.map(({ entry, hash }) => [entry, hash]))
  const bytes = Buffer.from(JSON.stringify({ entries, cutAt: new Date(cutAt).toISOString() }))
  writeRecord(path, () => {
    // The file is renamed into place, so that a concurrent run never reads half of it.
    const draft = `${path}.${randomUUID()}`
    try {
      writeFileSync(draft, bytes, { mode: recordMode })
      renameSync(draft, path)
    } catch (error) {
      rmSync(draft, { force: true })
      throw error
    }
  })
  return bytes
}
