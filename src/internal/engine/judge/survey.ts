// Hashes a protected entry as the baseline defines it, and notes enough to tell later whether anything has changed.
import { createHash } from "node:crypto"
import { lstatSync, readdirSync, type Stats, statSync } from "node:fs"
import { posix } from "node:path"
import { readChunks, unlessUnreadable } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"

/** A path as it was just before it was read. The path is bytes where its name is not UTF-8. */
export interface Stamp {
  readonly path: string | Buffer
  readonly stats: Stats | undefined
  readonly isLink: boolean
}

export interface Survey {
  readonly entry: string
  readonly hash: string
  readonly stamps: ReadonlyArray<Stamp>
  /** Every later change will show in the stamps. */
  readonly isSettled: boolean
}

const quietly = { throwIfNoEntry: false } as const

export const statsOf = (path: string | Buffer): Stats | undefined => unlessUnreadable(() => statSync(path, quietly))

export const isSameFile = (a: Stats | undefined, b: Stats | undefined): boolean =>
  a?.ino === b?.ino && a?.dev === b?.dev

/** The change time cannot be set back, so it also shows a write that keeps the size and restores the other times. */
export const stillHolds = ({ path, stats }: Stamp): boolean => {
  const now = statsOf(path)
  return (
    isSameFile(now, stats) &&
    now?.ctimeMs === stats?.ctimeMs &&
    now?.mtimeMs === stats?.mtimeMs &&
    now?.size === stats?.size
  )
}

/** File times move in ticks, of two seconds on the oldest systems. A second write in the same tick leaves no trace. */
const isOlderThanATick = ({ ctimeMs }: Stats, now: number): boolean =>
  now - ctimeMs > (ctimeMs % 1000 === 0 ? 2100 : 25)

const childPath = (folder: string | Buffer, name: Buffer): string | Buffer => {
  const path = Buffer.concat([Buffer.from(folder), Buffer.from("/"), name])
  return path.toString().includes("\uFFFD") ? path : path.toString()
}

export const surveyEntry = (entry: string, { root, deadline }: Run): Survey => {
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
    const own = unlessUnreadable(() => lstatSync(path, quietly))
    const isLink = own?.isSymbolicLink() ?? false
    const stats = isLink ? statsOf(path) : own
    stamps.push({ path, stats, isLink })
    if (stats === undefined) return void hash.update(`${name}\0absent`)
    isSettled &&= isOlderThanATick(stats, startedAt)
    if (!stats.isDirectory()) {
      hash.update(name)
      // A pipe or a device may never end.
      if (!stats.isFile() || unlessUnreadable(() => hashFile(path))) return
    } else {
      const exact = unlessUnreadable(() => statSync(path, { bigint: true }))
      const id = `${exact?.dev}:${exact?.ino}`
      // Two links back to a folder above would make the walk exponential.
      if (foldersAbove.includes(id)) return void hash.update(`${name}\0absent`)
      const children = unlessUnreadable(() => readdirSync(path, "buffer"))?.sort(Buffer.compare)
      for (const child of children ?? []) visit(childPath(path, child), `${name}/${child}`, [...foldersAbove, id])
      if (children !== undefined) return
      hash.update(name)
    }
    // It could not be read. The cause may pass with no change to the file, as when descriptors run out.
    hash.update("\0absent")
    isSettled = false
  }

  visit(posix.join(root, entry), entry, [])
  return { entry, hash: hash.digest("hex"), stamps, isSettled }
}
