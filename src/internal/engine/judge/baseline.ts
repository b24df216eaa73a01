// Records changes to protected entries that no judged call explains. It only ever adds rows.
import { createHash, type Hash, randomUUID } from "node:crypto"
import { readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs"
import { posix } from "node:path"
import { attempt, Fault, orFault } from "../../core/fault.js"
import { readBytes, writeRecord } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { inWrittenOrder, isArray, isObject, isString, own } from "../../core/values.js"
import type { Entry } from "../config/entries.js"
import { appendRows, type Row } from "./telemetry.js"

/** Here, whatever cannot be read or parsed counts as absent. */
const unlessFailing = <A>(work: () => A): A | undefined => {
  const result = attempt(() => orFault("", work))
  return result instanceof Fault ? undefined : result
}

const look = (path: string | Buffer): { readonly id: string; readonly isFolder: boolean } | undefined => {
  const stats = unlessFailing(() => statSync(path, { bigint: true, throwIfNoEntry: false }))
  return stats && { id: `${stats.dev}:${stats.ino}`, isFolder: stats.isDirectory() }
}

interface Snapshot {
  readonly hashes: ReadonlyArray<readonly [entry: string, hash: string]>
  /** The ids of the files that went into them. */
  readonly files: ReadonlySet<string>
}

const takeSnapshot = (entries: ReadonlyArray<Entry>, run: Run): Snapshot => {
  const files = new Set<string>()
  // The path stays bytes, since a name that is not UTF-8 would not open as text.
  const hashLeaves = (hash: Hash, path: Buffer, name: string, above: ReadonlyArray<string>): Hash => {
    run.deadline.check()
    const absent = (): Hash => hash.update(name).update("\0absent")
    const found = look(path)
    // Two links back to a folder above would make the walk exponential.
    if (found === undefined || above.includes(found.id)) return absent()
    if (!found.isFolder) {
      files.add(found.id)
      const bytes = unlessFailing(() => readBytes(path))
      return bytes === undefined ? absent() : hash.update(name).update(bytes)
    }
    const names = unlessFailing(() => readdirSync(path, "buffer"))
    if (names === undefined) return absent()
    for (const child of names.sort(Buffer.compare)) {
      hashLeaves(hash, Buffer.concat([path, Buffer.from("/"), child]), `${name}/${child}`, [...above, found.id])
    }
    return hash
  }
  const hashOf = (entry: string): string =>
    hashLeaves(createHash("sha256"), Buffer.from(posix.join(run.root, entry)), entry, []).digest("hex")
  return { hashes: entries.map(({ text }) => [text, hashOf(text)]), files }
}

const baselinePath = (run: Run): string => posix.join(run.root, ".polydeukes/baseline.json")

/** The subjects of the well-formed rows since `cutAt` that let a change through. */
const explainedSubjects = (log: string, cutAt: string): Set<string | undefined> => {
  const subjects = new Set<string | undefined>()
  for (const line of (unlessFailing(() => readBytes(log).toString()) ?? "").split("\n")) {
    const [time = "", event = "", , subject, detail, surplus] = line.split("\t")
    if (time < cutAt || surplus !== undefined || !["witnessed", "advised", "bypassed"].includes(event)) continue
    if (detail === undefined || isArray(unlessFailing((): unknown => JSON.parse(detail)))) subjects.add(subject)
  }
  return subjects
}

const compare = ({ hashes }: Snapshot, log: string, run: Run): Array<Row> => {
  const path = baselinePath(run)
  const stored = unlessFailing((): unknown => JSON.parse(readBytes(path).toString()))
  if (!isObject(stored) || !isObject(stored.entries) || !Object.values(stored.entries).every(isString)) {
    return [["unattributed", "baseline", path]]
  }
  const known = stored.entries
  const changed = hashes.filter(([entry, hash]) => (own(known, entry) ?? hash) !== hash)
  if (changed.length === 0) return []
  const explained = explainedSubjects(log, isString(stored.cutAt) ? stored.cutAt : "")
  return changed.filter(([entry]) => !explained.has(entry)).map(([entry]) => ["unattributed", "baseline", entry])
}

const store = ({ hashes }: Snapshot, run: Run): void => {
  const path = baselinePath(run)
  writeRecord(path, () => {
    // Renamed into place, so that a concurrent run never reads half a file.
    const draft = `${path}.${randomUUID()}`
    try {
      writeFileSync(
        draft,
        JSON.stringify({ entries: inWrittenOrder(hashes), cutAt: new Date(run.now()).toISOString() })
      )
      renameSync(draft, path)
    } catch (error) {
      rmSync(draft, { force: true })
      throw error
    }
  })
}

/** Compares the baseline before `judge`, and rewrites it after. */
export const withBaseline = <A>(entries: ReadonlyArray<Entry>, log: string, run: Run, judge: () => A): A => {
  const before = takeSnapshot(entries, run)
  // Judging writes only the log, so the hashes still hold unless the log is among the files, or is yet to appear.
  const logId = look(log)?.id
  const stillHolds = logId !== undefined && !before.files.has(logId)
  appendRows(run, log, compare(before, log, run))
  const result = judge()
  store(stillHolds ? before : takeSnapshot(entries, run), run)
  return result
}
