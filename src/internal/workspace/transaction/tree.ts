// What a scan saw. A folder in which nothing changed is the same object as in the scan before, so comparing two
// trees, and saving one, costs only as much as what changed.
import { isPauseDue, pause } from "./disk.js"
import { type Pack, shortHash, type Slot } from "./pack.js"

export interface Entry {
  /** `special` is a pipe, socket or device. `exempt` is neither judged nor undone, such as the judge's own records. */
  readonly kind: "file" | "link" | "folder" | "special" | "exempt"
  readonly mode: number
  /** For a folder, the time of its creation, which tells it from another that took over its inode. */
  readonly size: number
  readonly mtime: number
  readonly ctime: number
  readonly inode: number
  /** `recent` was changed so lately that another change could leave the same times, so it must be read again. */
  readonly state: "settled" | "recent" | "tooLarge" | "unreadable"
  /** The hash of a file or the target of a link. Empty if it was not read. */
  readonly content: string
  /** Where the file's bytes lie in the pack, or -1. */
  readonly offset: number
  /** An ignored folder lists only its folders and its guarded files. */
  readonly isPartial: boolean
  readonly children: ReadonlyMap<string, Entry> | undefined
}

export const isUnread = (entry: Entry | undefined): boolean =>
  entry?.state === "tooLarge" || entry?.state === "unreadable"

export const savedBytes = (pack: Pack, { offset, size, content }: Entry): Buffer => pack.read([offset, size, content])

export const entryAt = (top: Entry | undefined, path: string): Entry | undefined =>
  path.split("/").reduce((folder, name) => folder?.children?.get(name), top)

/** Whether the two hold the same. What was not read is compared by its size and times. */
export const holdsTheSame = (a: Entry | undefined, b: Entry | undefined): boolean => {
  if (a === undefined || b === undefined) return a === b
  if (a.kind !== b.kind || a.mode !== b.mode) return false
  if (a.kind === "file" && (isUnread(a) || isUnread(b))) {
    return a.size === b.size && a.mtime === b.mtime && a.ctime === b.ctime && a.inode === b.inode
  }
  return a.content === b.content
}

type Row = readonly [
  name: string,
  kind: Entry["kind"],
  mode: number,
  size: number,
  mtime: number,
  ctime: number,
  inode: number,
  state: Entry["state"],
  content: string,
  offset: number,
  isPartial: boolean,
  children: Listing | null
]

/** A folder's rows, in pages that are each quick to write and to parse. */
export type Listing = ReadonlyArray<Slot>

type Children = ReadonlyMap<string, Entry>

const rowsInPage = 2000

const listings = new WeakMap<Children, Listing>()

/** Appends the folders that are not in the pack yet. */
const saveChildren = async (pack: Pack, children: Children): Promise<Listing> => {
  const rows: Array<Row> = []
  for (const [name, entry] of children) {
    const { kind, mode, size, mtime, ctime, inode, state, content, offset, isPartial } = entry
    const inner = entry.children ? (listings.get(entry.children) ?? (await saveChildren(pack, entry.children))) : null
    rows.push([name, kind, mode, size, mtime, ctime, inode, state, content, offset, isPartial, inner])
  }
  const listing: Array<Slot> = []
  for (let start = 0; start < rows.length; start += rowsInPage) {
    const page = Buffer.from(JSON.stringify(rows.slice(start, start + rowsInPage)))
    listing.push([pack.append(page), page.length, shortHash(page)])
    if (isPauseDue()) await pause()
  }
  listings.set(children, listing)
  return listing
}

export const listingOf = async (pack: Pack, children: Children): Promise<Listing> =>
  listings.get(children) ?? saveChildren(pack, children)

export const loadChildren = async (pack: Pack, listing: Listing): Promise<Children> => {
  const loaded = new Map<string, Entry>()
  for (const page of listing) {
    if (isPauseDue()) await pause()
    const rows = JSON.parse(pack.read(page).toString()) as Array<Row>
    for (const [name, kind, mode, size, mtime, ctime, inode, state, content, offset, isPartial, inner] of rows) {
      const children = inner === null ? undefined : await loadChildren(pack, inner)
      loaded.set(name, { kind, mode, size, mtime, ctime, inode, state, content, offset, isPartial, children })
    }
  }
  listings.set(loaded, listing)
  return loaded
}
