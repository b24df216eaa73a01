// Hashes a protected entry for the baseline. It also keeps the files' stats, to tell later whether they have changed.
import { createHash } from "node:crypto"
import { readdirSync, type Stats, statSync } from "node:fs"
import { posix } from "node:path"
import type { ProtectedEntry } from "../config/entries.js"
import { readChunks, unlessUnreadable } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"

/** The stats of a path just before it was read. The path is a `Buffer` if its name is not valid UTF-8. */
interface Stamp {
  readonly path: string | Buffer
  readonly stats: Stats | undefined
}

export interface Survey {
  readonly entry: string
  readonly hash: string
  readonly stamps: ReadonlyArray<Stamp>
  /** True if any later change is sure to alter the stamps. If false, the entry must be hashed again next time. */
  readonly isSettled: boolean
}

const quietly = { throwIfNoEntry: false } as const

export const statsOf = (path: string | Buffer): Stats | undefined => unlessUnreadable(() => statSync(path, quietly))

export const isSameFile = (a: Stats | undefined, b: Stats | undefined): boolean =>
  a?.ino === b?.ino && a?.dev === b?.dev

/**
 * Whether the path is unchanged. No program can set `ctime` back, so it also reveals a write that keeps the size and
 * restores `mtime`.
 */
export const stillHolds = ({ path, stats }: Stamp): boolean => {
  const now = statsOf(path)
  return (
    isSameFile(now, stats) &&
    now?.ctimeMs === stats?.ctimeMs &&
    now?.mtimeMs === stats?.mtimeMs &&
    now?.size === stats?.size
  )
}

/**
 * File times advance in ticks, which last two seconds on the oldest file systems. A second write within the same tick
 * leaves the times unchanged, so the stats of a newer file cannot be trusted.
 */
export const isOlderThanATick = ({ ctimeMs }: Stats, now: number): boolean =>
  now - ctimeMs > (ctimeMs % 1000 === 0 ? 2100 : 25)

const childPath = (folder: string | Buffer, name: Buffer): string | Buffer => {
  const path = Buffer.concat([Buffer.from(folder), Buffer.from("/"), name])
  return path.toString().includes("\uFFFD") ? path : path.toString()
}

const surveyEntry = (entry: string, { root, deadline }: Run): Survey => {
  const hash = createHash("sha256")
  const stamps: Array<Stamp> = []
  const startedAt = Date.now()
  let isSettled = true

  const hashFile = (path: string | Buffer): true => {
    readChunks(path, (chunk) => {
      deadline.check()
      hash.update(chunk)
    })
    return true
  }

  const visit = (path: string | Buffer, name: string, foldersAbove: ReadonlyArray<string>): void => {
    deadline.check()
    const stats = statsOf(path)
    stamps.push({ path, stats })
    if (stats === undefined) return void hash.update(`${name}\0absent`)
    isSettled &&= isOlderThanATick(stats, startedAt)
    if (!stats.isDirectory()) {
      hash.update(name)
      // Only regular files are read, because a pipe or a device may never end.
      if (!stats.isFile() || unlessUnreadable(() => hashFile(path))) return
    } else {
      const exact = unlessUnreadable(() => statSync(path, { bigint: true }))
      const id = `${exact?.dev}:${exact?.ino}`
      // A link back to a parent folder is not followed. Two such links would make the walk take exponential time.
      if (foldersAbove.includes(id)) return void hash.update(`${name}\0absent`)
      const children = unlessUnreadable(() => readdirSync(path, "buffer"))?.sort(Buffer.compare)
      for (const child of children ?? []) visit(childPath(path, child), `${name}/${child}`, [...foldersAbove, id])
      if (children !== undefined) return
      hash.update(name)
    }
    // The path could not be read. It is tried again next time, because the cause may go away without any change to the
    // file, as when the process runs out of descriptors.
    hash.update("\0absent")
    isSettled = false
  }

  visit(posix.join(root, entry), entry, [])
  return { entry, hash: hash.digest("hex"), stamps, isSettled }
}

/**
 * Hashes again only the entries that have changed, and returns `known` itself if none has. With the depth "glance",
 * files inside folders are not checked, so a file that was overwritten in place is missed.
 */
export const surveyAgain = (
  entries: ReadonlyArray<ProtectedEntry>,
  known: ReadonlyArray<Survey>,
  run: Run,
  depth: "glance" | "full"
): ReadonlyArray<Survey> => {
  const holds = (stamp: Stamp, index: number): boolean => {
    if (depth === "glance" && index > 0 && stamp.stats?.isFile()) return true
    run.deadline.check()
    return stillHolds(stamp)
  }
  const fresh = entries.map(({ text }, i) =>
    known[i]?.isSettled && known[i].stamps.every(holds) ? known[i] : surveyEntry(text, run)
  )
  return fresh.every((each, i) => each === known[i]) ? known : fresh
}
