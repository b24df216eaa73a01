// Records changes to protected entries that no judged call explains. It only ever adds rows.
import { createHash, type Hash, randomUUID } from "node:crypto"
import { readdirSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { posix } from "node:path"
import { attempt, Fault, orFault } from "../engine/fault.js"
import { readBytes, writeRecord } from "../engine/files.js"
import type { Run } from "../engine/run.js"
import { inWrittenOrder, isArray, isObject, isString, own } from "../engine/values.js"
import type { Entry } from "./entries.js"
import type { Row } from "./telemetry.js"

/** Here, whatever cannot be read or parsed counts as absent. */
const unlessFailing = <A>(work: () => A): A | undefined => {
  const result = attempt(() => orFault("", work))
  return result instanceof Fault ? undefined : result
}

// The path stays bytes, since a name that is not UTF-8 would not open as text.
const hashLeaves = (hash: Hash, path: Buffer, name: string, run: Run): Hash => {
  run.deadline.check()
  const names = unlessFailing(() => readdirSync(path, "buffer"))
  if (names === undefined) return hash.update(name).update(unlessFailing(() => readBytes(path)) ?? "\0absent")
  for (const child of names.sort(Buffer.compare)) {
    hashLeaves(hash, Buffer.concat([path, Buffer.from("/"), child]), `${name}/${child}`, run)
  }
  return hash
}

const hashOf = (entry: string, run: Run): string =>
  hashLeaves(createHash("sha256"), Buffer.from(posix.join(run.root, entry)), entry, run).digest("hex")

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

export const compareBaseline = (entries: ReadonlyArray<Entry>, log: string, run: Run): Array<Row> => {
  const path = baselinePath(run)
  const stored = unlessFailing((): unknown => JSON.parse(readBytes(path).toString()))
  if (!isObject(stored) || !isObject(stored.entries) || !Object.values(stored.entries).every(isString)) {
    return [["unattributed", "baseline", path]]
  }
  const hashes = stored.entries
  const changed = entries.filter(({ text }) => own(hashes, text) !== undefined && hashes[text] !== hashOf(text, run))
  if (changed.length === 0) return []
  const explained = explainedSubjects(log, isString(stored.cutAt) ? stored.cutAt : "")
  return changed.filter(({ text }) => !explained.has(text)).map(({ text }) => ["unattributed", "baseline", text])
}

export const storeBaseline = (entries: ReadonlyArray<Entry>, run: Run): void => {
  const hashes = inWrittenOrder(entries.map(({ text }) => [text, hashOf(text, run)]))
  const path = baselinePath(run)
  writeRecord(path, () => {
    // Renamed into place, so that a concurrent run never reads half a file.
    const draft = `${path}.${randomUUID()}`
    try {
      writeFileSync(draft, JSON.stringify({ entries: hashes, cutAt: new Date(run.now()).toISOString() }))
      renameSync(draft, path)
    } catch (error) {
      rmSync(draft, { force: true })
      throw error
    }
  })
}
