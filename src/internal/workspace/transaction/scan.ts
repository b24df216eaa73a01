// Walks a folder and follows no link. Whatever has the same size, times and inode as in an earlier scan is not read
// again, so a scan of a quiet tree costs one `lstat` for each file and folder.
import { readdirSync, readlinkSync, type Stats } from "node:fs"
import { readOwner } from "../owner.js"
import type { Coverage } from "./coverage.js"
import { isDenied, isMissing, isPauseDue, joined, onDisk, pause, readPlainFile, statOf, unlessMissing } from "./disk.js"
import { type Ignores, ignoresFolder, withIgnoreFile } from "./ignore.js"
import { hashInChunks, type Pack } from "./pack.js"
import { type Entry, isUnread, savedBytes } from "./tree.js"

export interface Reading {
  readonly maxFileBytes: number
  /** Where the bytes of new files go. Without it they are only hashed. */
  readonly saveTo: Pack | undefined
}

export interface Walk extends Reading {
  readonly folder: string
  /** The only names to look at in that folder. */
  readonly only: ((name: string) => boolean) | undefined
  readonly ignores: Ignores | undefined
  /** Whether a nested repository brings ignore files of its own. */
  readonly hasGit: boolean
  readonly coverage: Coverage
  readonly exempt: ReadonlySet<string>
  /** Holds the files of the earlier scan. */
  readonly pack: Pack
  /** False if the earlier scan covered other paths, so that its lists of names cannot be reused. */
  readonly trustsListings: boolean
  readonly onEntry?: ((path: string, entry: Entry, isInIgnored: boolean) => void) | undefined
}

/** A clock that counts whole seconds may be two behind. Others tick at least every 10 ms. */
const isRecent = ({ ctimeMs }: Stats): boolean => Date.now() - ctimeMs < (ctimeMs % 1000 === 0 ? 2100 : 30)

const entryFor = (kind: Entry["kind"], stats: Stats, rest: Partial<Entry> = {}): Entry => ({
  kind,
  mode: stats.mode & 0o7777,
  size: stats.isDirectory() ? stats.birthtimeMs : stats.size,
  mtime: stats.mtimeMs,
  ctime: stats.ctimeMs,
  inode: stats.ino,
  state: rest.state ?? "settled",
  content: rest.content ?? "",
  offset: rest.offset ?? -1,
  isPartial: rest.isPartial ?? false,
  children: rest.children
})

const isAsSeen = (prior: Entry | undefined, stats: Stats): prior is Entry =>
  prior?.state === "settled" &&
  prior.ctime === stats.ctimeMs &&
  prior.mtime === stats.mtimeMs &&
  prior.inode === stats.ino &&
  prior.mode === (stats.mode & 0o7777) &&
  (stats.isDirectory() ? prior.kind === "folder" : prior.size === stats.size)

/** Reads one thing, and not what a folder holds. Gives `undefined` if it has just gone. */
export const readEntry = async (
  file: string,
  stats: Stats,
  { maxFileBytes, saveTo }: Reading,
  prior?: Entry
): Promise<Entry | undefined> => {
  const state = isRecent(stats) ? "recent" : "settled"
  if (!stats.isFile() && !stats.isSymbolicLink()) return entryFor(stats.isDirectory() ? "folder" : "special", stats)
  if (stats.isFile() && stats.size > maxFileBytes) return entryFor("file", stats, { state: "tooLarge" })
  let bytes: Buffer
  try {
    if (!stats.isFile()) return entryFor("link", stats, { state, content: readlinkSync(onDisk(file), "latin1") })
    bytes = await readPlainFile(file, stats.size)
  } catch (error) {
    if (isDenied(error)) return entryFor("file", stats, { state: "unreadable" })
    if (isMissing(error)) return undefined
    throw error
  }
  const content = await hashInChunks(bytes)
  const isSaved = prior?.kind === "file" && prior.content === content
  const offset = isSaved ? prior.offset : (saveTo?.append(bytes) ?? -1)
  return { ...entryFor("file", stats, { state, content, offset }), size: bytes.length }
}

const logLock = /\.lock(?:-[\da-f]{12})?$/

/** The names of the replay logs that are being written in a folder, and of their locks. */
const liveLogs = (folder: string, names: ReadonlyArray<string>): Array<string> =>
  names.flatMap((name) => {
    if (!logLock.test(name) || !statOf(`${folder}/${name}`)?.isDirectory()) return []
    const [owner = ""] = unlessMissing(() => readdirSync(onDisk(`${folder}/${name}`))) ?? []
    return readOwner(owner) ? [name, name.replace(logLock, "")] : []
  })

// Asking the clock at every file would show in a warm scan.
const looksBetweenPauses = 32

export const scanTree = async (walk: Walk, earlier: Entry | undefined): Promise<Entry | undefined> => {
  const { coverage, exempt, maxFileBytes, onEntry } = walk
  let looks = 0
  const covers = (path: string, ignored: string): boolean =>
    coverage.isGuarded(path) || coverage.singlesOut(path, ignored)

  const listNames = (path: string, ignored: string | undefined): Array<string> => {
    const folder = onDisk(joined(walk.folder, path))
    if (ignored === undefined)
      return readdirSync(folder, "latin1").filter(path === "" && walk.only ? walk.only : Boolean)
    return readdirSync(folder, { encoding: "latin1", withFileTypes: true })
      .filter((child) => child.isDirectory() || covers(`${path}/${child.name}`, ignored))
      .map(({ name }) => name)
  }

  // After the action, the ignore files and nested repositories that count are those of the checkpoint.
  const isCheckpoint = walk.saveTo !== undefined

  const ignoreFileIn = async (path: string, prior: Entry | undefined): Promise<Buffer | undefined> => {
    const file = `${joined(walk.folder, path)}/.gitignore`
    const saved = prior?.children?.get(".gitignore")
    const stats = isCheckpoint ? statOf(file) : undefined
    const entry = stats && !isAsSeen(saved, stats) ? await readEntry(file, stats, walk, saved) : saved
    return entry?.kind === "file" && !isUnread(entry) ? savedBytes(walk.pack, entry) : undefined
  }

  const ignoresIn = async (
    path: string,
    names: Array<string>,
    outer: Ignores | undefined,
    prior: Entry | undefined
  ) => {
    const has = (name: string): boolean => (isCheckpoint ? names.includes(name) : prior?.children?.has(name) === true)
    const ignores = path !== "" && walk.hasGit && has(".git") ? [] : outer
    const bytes = ignores && has(".gitignore") ? await ignoreFileIn(path, prior) : undefined
    const start = path === "" ? 0 : path.length + 1
    return ignores && bytes ? withIgnoreFile(ignores, bytes.toString("latin1"), (inner) => inner.slice(start)) : ignores
  }

  /** `ignored` is the outermost ignored folder that this one is, or lies in. */
  const scanFolder = async (
    path: string,
    stats: Stats,
    prior: Entry | undefined,
    outer: Ignores | undefined,
    ignored: string | undefined
  ): Promise<Entry | undefined> => {
    const folder = joined(walk.folder, path)
    const isPartial = ignored !== undefined
    const known = prior?.children
    const isListed = walk.trustsListings && isAsSeen(prior, stats) && prior.isPartial === isPartial
    const state = !isListed && isRecent(stats) ? "recent" : "settled"
    const children: Array<Entry | undefined> = []
    let names: Array<string>
    let isSame = isListed
    try {
      names = isListed ? [...known!.keys()] : listNames(path, ignored)
      const mayAddIgnores = known?.has(".gitignore") || known?.has(".git") || !isListed
      const ignores = mayAddIgnores && !isPartial ? await ignoresIn(path, names, outer, prior) : outer
      const logs = isListed ? undefined : liveLogs(folder, names)
      for (const name of names) {
        if (++looks % looksBetweenPauses === 0 && isPauseDue()) await pause()
        const inner = joined(path, name)
        const now = statOf(`${folder}/${name}`)
        const before = known?.get(name)
        let entry: Entry | undefined
        if (now === undefined) entry = undefined
        else if (isListed && before?.kind === "exempt") entry = before
        else if (!isListed && (exempt.has(inner) || logs!.includes(name) || (name === ".git" && now.isDirectory()))) {
          entry = entryFor("exempt", now)
        } else if (now.isDirectory()) {
          const top = ignored ?? (ignores && ignoresFolder(ignores, inner) ? inner : undefined)
          entry = await scanFolder(inner, now, before, ignores, top && !covers(inner, top) ? top : undefined)
        } else if (isAsSeen(before, now) && before.kind !== "exempt" && now.size <= maxFileBytes) entry = before
        else entry = await readEntry(`${folder}/${name}`, now, walk, before)
        if (entry !== undefined) onEntry?.(inner, entry, isPartial)
        isSame &&= entry === before
        children.push(entry)
      }
    } catch (error) {
      if (isDenied(error)) return entryFor("folder", stats, { state: "unreadable", isPartial })
      if (isMissing(error)) return undefined
      throw error
    }
    if (isSame) return prior
    const found = new Map<string, Entry>()
    children.forEach((entry, index) => entry && found.set(names[index]!, entry))
    return entryFor("folder", stats, { state, isPartial, children: found })
  }

  const stats = statOf(walk.folder)
  return stats?.isDirectory() ? scanFolder("", stats, earlier, walk.ignores, undefined) : undefined
}
