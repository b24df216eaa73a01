// What a scan saw. A folder in which nothing changed is the same object as in the scan before, so comparing two trees,
// and saving one, costs only as much as what changed.
import { readlinkSync, type Stats } from "node:fs"
import { lazy } from "../../core/lazy.js"
import { isDenied, isMissing } from "../service/files.js"
import type { Area, StoredTree, Version } from "../store/format.js"
import { type Pack, saveBytes, shortHash, type Slot } from "../store/pack.js"
import { fsPath, readPlainFile } from "./paths.js"

/**
 * How much a snapshot holds of a path, and whether a change there is judged.
 *
 * - `project`: git does not ignore it. It is saved and judged.
 * - `guarded`: a file that git ignores and a rule guards. It is saved and judged.
 * - `ignored`: any other ignored file, or a small ignored folder. It is saved, and not judged.
 * - `large`: a large ignored folder. Only its guarded files are listed.
 * - `disposable`: dependencies or build output. Only the files that a rule or the caller singles out are listed.
 * - `foreign`: a git folder or another worktree. Nothing in it is listed.
 */
export type Zone = "project" | "guarded" | "ignored" | "large" | "disposable" | "foreign"

export interface Entry extends Version {
  readonly mtime: number
  readonly ctime: number
  readonly inode: number
  /** `recent` was changed so lately that another change could leave the same times, so it must be read again. */
  readonly state: "settled" | "recent" | "tooLarge" | "unreadable"
  readonly zone: Zone
  readonly children: ReadonlyMap<string, Entry> | undefined
  /** Where the rows of `children` lie in the pack, in pages that are each quick to write and to parse. */
  readonly listing: ReadonlyArray<Slot> | undefined
}

export interface Tree {
  readonly area: Area
  readonly top: Entry | undefined
}

export const isLeaf = (version: Version | undefined): boolean => version !== undefined && version.kind !== "folder"

export const isUnread = (version: Version | undefined): boolean => version?.kind === "file" && version.content === ""

/** Whether the folder's entry lists less than the folder holds. */
export const isPartial = (entry: Entry | undefined): boolean =>
  entry?.zone === "large" || entry?.zone === "disposable" || entry?.zone === "foreign"

/** Whether the two hold the same, as far as that is known. */
export const isSameVersion = (a: Version | undefined, b: Version | undefined): boolean =>
  a === undefined || b === undefined
    ? a === b
    : a.kind === b.kind && a.mode === b.mode && a.content === b.content && (a.kind !== "file" || a.size === b.size)

/**
 * Whether a second write could leave the same times. File times advance every 10 ms, or every two seconds on some file
 * systems.
 */
export const isRecent = ({ ctimeMs }: Stats): boolean => Date.now() - ctimeMs < (ctimeMs % 1000 === 0 ? 2100 : 30)

export const entryFor = (stats: Stats, zone: Zone, rest: Partial<Entry> = {}): Entry => ({
  kind: stats.isFile() ? "file" : stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : "special",
  mode: stats.mode & 0o7777,
  size: stats.isDirectory() ? 0 : stats.size,
  content: "",
  offset: -1,
  mtime: stats.mtimeMs,
  ctime: stats.ctimeMs,
  inode: stats.ino,
  state: rest.state ?? (isRecent(stats) ? "recent" : "settled"),
  zone,
  children: rest.children,
  listing: rest.listing
})

export interface Reading {
  readonly zone: Zone
  readonly maxBytes: number
  /** Where the bytes go. Without it they are only hashed. */
  readonly saveTo: Pack | undefined
}

/** Reads one thing, and not what a folder holds. Gives `undefined` if it has just gone. */
export const readEntry = (file: string, stats: Stats, reading: Reading, prior?: Entry): Entry | undefined => {
  const { zone, maxBytes, saveTo } = reading
  // The state is decided before the bytes are read. Otherwise a write during the read could be marked as settled.
  const unread = entryFor(stats, zone)
  if (stats.isFile() && stats.size > maxBytes) return { ...unread, state: "tooLarge" }
  let bytes: Buffer
  try {
    if (stats.isSymbolicLink()) return { ...unread, content: readlinkSync(fsPath(file), "latin1") }
    if (!stats.isFile()) return unread
    bytes = readPlainFile(file)
  } catch (error) {
    if (isDenied(error)) return { ...unread, state: "unreadable" }
    if (isMissing(error)) return undefined
    throw error
  }
  const content = shortHash(bytes)
  const offset = prior?.kind === "file" && prior.content === content ? prior.offset : (saveTo?.append(bytes) ?? -1)
  return { ...unread, size: bytes.length, content, offset }
}

type Row = readonly [
  name: string,
  kind: Entry["kind"] | "exempt",
  mode: number,
  size: number,
  mtime: number,
  ctime: number,
  inode: number,
  state: Entry["state"],
  content: string,
  offset: number,
  /** Version 1 of the store has `true` for a large folder and `false` for anything else, and has exempt rows. */
  zone: Zone | boolean,
  listing: ReadonlyArray<Slot> | null
]

const rowsInPage = 2000

export const saveListing = (pack: Pack, children: ReadonlyMap<string, Entry>): Array<Slot> => {
  const rows = Array.from(children, ([name, entry]): Row => {
    const { kind, mode, size, mtime, ctime, inode, state, content, offset, zone, listing } = entry
    return [name, kind, mode, size, mtime, ctime, inode, state, content, offset, zone, listing ?? null]
  })
  const listing: Array<Slot> = []
  for (let start = 0; start < rows.length; start += rowsInPage) {
    listing.push(saveBytes(pack, Buffer.from(JSON.stringify(rows.slice(start, start + rowsInPage)))))
  }
  return listing
}

export const storeTree = (pack: Pack, { area, top }: Tree): StoredTree => ({
  area,
  listing: saveListing(pack, new Map(top && [["", top]]))
})

/** A folder's own listing is read only when it is asked for, so the pack must stay open while the tree is in use. */
const loadListing = (pack: Pack, pages: ReadonlyArray<Slot>): Map<string, Entry> => {
  const entries = new Map<string, Entry>()
  // The pack checks each page's hash, and a schema would take longer over these rows than the scan itself.
  for (const row of pages.flatMap((page) => JSON.parse(pack.read(page).toString()) as Array<Row>)) {
    const [name, kind, mode, size, mtime, ctime, inode, state, content, offset, stored] = row
    if (kind === "exempt") continue
    const [zone, listing] = [stored === true ? "large" : stored || "project", row[11] ?? undefined] as const
    const entry = { kind, mode, size, content, offset, mtime, ctime, inode, state, zone, children: undefined, listing }
    if (listing) Object.defineProperty(entry, "children", { get: lazy(() => loadListing(pack, listing)) })
    entries.set(name, entry)
  }
  return entries
}

export const loadTrees = (pack: Pack, stored: ReadonlyArray<StoredTree>): Array<Tree> =>
  stored.map(({ area, listing }) => ({ area, top: loadListing(pack, listing as ReadonlyArray<Slot>).get("") }))
