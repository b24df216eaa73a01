// Walks a folder and follows no link. Whatever has the same size, times and inode as in an earlier scan is not read
// again, so a scan of a quiet tree costs one `lstat` for each file and folder.
import { readdirSync, type Stats } from "node:fs"
import { lazy } from "../../core/lazy.js"
import { isLinkedWorktree } from "../git/state/place.js"
import { type Pace } from "../service/attempt.js"
import { isDenied, isMissing } from "../service/files.js"
import type { Pack } from "../store/pack.js"
import type { Coverage } from "./coverage.js"
import { type Ignores, insideFolder, withIgnoreFile } from "./ignores.js"
import { fsPath, isAtOrBelow, joined, readablePath, statOf } from "./paths.js"
import { listingId } from "./stamps.js"
import { type Entry, entryFor, readEntry, saveListing, type Zone } from "./tree.js"
import { isSmallFolder, type Surroundings, zoneOfFile, zoneOfFolder } from "./zones.js"

export interface Walk {
  readonly folder: string
  /** The only names to look at in the top folder. */
  readonly only: ((name: string) => boolean) | undefined
  /** `undefined` where ignore files do not apply. */
  readonly ignores: (() => Ignores) | undefined
  readonly coverage: Coverage
  readonly exempt: ReadonlySet<string>
  readonly pack: Pack
  /** A checkpoint saves what it reads. The scan after an action keeps to the checkpoint's zones and ignore files. */
  readonly isCheckpoint: boolean
  /** False if the earlier scan was made under other rules, so that its zones and its lists of names do not hold. */
  readonly trustsEarlier: boolean
  /** The paths that only one of the two scans covers. The earlier one is not trusted above or below them. */
  readonly disputed?: ReadonlyArray<string> | undefined
  /** The `listingId` of each folder in which nothing has changed, as far as that is known. They are not entered. */
  readonly unchanged?: ReadonlySet<number> | undefined
  readonly maxFileBytes: number
  /** The limit for a file that a rule guards, or that the command will delete. */
  readonly maxGuardedBytes: number
  readonly onEntry?: ((folder: string, name: string, entry: Entry, around: Zone) => void) | undefined
}

const isAsSeen = (prior: Entry | undefined, stats: Stats): prior is Entry =>
  prior?.state === "settled" &&
  prior.ctime === stats.ctimeMs &&
  prior.mtime === stats.mtimeMs &&
  prior.inode === stats.ino &&
  prior.mode === (stats.mode & 0o7777) &&
  (prior.kind === "folder" ? stats.isDirectory() : prior.size === stats.size)

interface Visit extends Surroundings {
  readonly path: string
  readonly stats: Stats
  readonly prior: Entry | undefined
  readonly isTrusted: boolean
}

// Asking the clock at every file would show in a warm scan.
const looksBetweenPauses = 32

export const scanTree = async (walk: Walk, earlier: Entry | undefined, pace: Pace): Promise<Entry | undefined> => {
  const { coverage, isCheckpoint, maxFileBytes, onEntry, pack } = walk
  let looks = 0

  const readFile = (path: string, stats: Stats, zone: Zone, prior: Entry | undefined): Entry | undefined => {
    const isNeeded = (text: string): boolean =>
      coverage.isDoomed(text) || (zone !== "ignored" && coverage.isGuarded(text))
    const reading = {
      zone,
      maxBytes: stats.size > maxFileBytes && isNeeded(readablePath(path)) ? walk.maxGuardedBytes : maxFileBytes
    }
    looks = looksBetweenPauses
    return readEntry(`${walk.folder}/${path}`, stats, { ...reading, saveTo: isCheckpoint ? pack : undefined }, prior)
  }

  const listNames = ({ path, zone, top, prior }: Visit): Array<string> => {
    const folder = fsPath(joined(walk.folder, path))
    const known = isCheckpoint ? [] : [...(prior?.children?.keys() ?? [])]
    if (zone === "disposable" && !coverage.isWorthEntering(readablePath(path), readablePath(top))) return known
    const names = readdirSync(folder, "latin1").filter((name) => !walk.exempt.has(joined(path, name)))
    return path === "" && walk.only ? names.filter((name) => walk.only!(name) || known.includes(name)) : names
  }

  /** The ignore files for the paths in a folder, and whether its own is as in the earlier scan. */
  const ignoresIn = ({ path, prior, ignores: outer }: Visit, names: ReadonlyArray<string>) => {
    const has = (name: string): boolean => (isCheckpoint ? names.includes(name) : prior?.children?.has(name) === true)
    const saved = prior?.children?.get(".gitignore")
    const stats = isCheckpoint && has(".gitignore") ? statOf(`${joined(walk.folder, path)}/.gitignore`) : undefined
    const isSaved = !isCheckpoint || (stats !== undefined && isAsSeen(saved, stats))
    const file = isSaved ? saved : stats && readFile(joined(path, ".gitignore"), stats, "project", saved)
    const isNested = path !== "" && has(".git")
    const ignores = lazy((): Ignores => {
      const above = isNested ? [] : path === "" ? outer() : insideFolder(outer(), path)
      if (file?.kind !== "file" || file.offset < 0) return above
      return withIgnoreFile(above, path, pack.read([file.offset, file.size, file.content]).toString("latin1"))
    })
    return { ignores, isAsBefore: file?.content === saved?.content && has(".git") === !!prior?.children?.has(".git") }
  }

  /** An ignored folder is saved whole only while it is small. After the action, it keeps the zone that it had. */
  const visitOf = (path: string, stats: Stats, zone: Zone, prior: Entry | undefined, around: Visit): Visit => {
    const beginsZone = zone !== around.zone && (around.zone === "project" || zone === "disposable")
    const mayHaveShrunk = zone === "large" && isCheckpoint && !isAsSeen(prior, stats)
    if (beginsZone && (zone === "ignored" || mayHaveShrunk)) {
      zone = isSmallFolder(`${walk.folder}/${path}`, maxFileBytes) ? "ignored" : "large"
    } else if (zone === "ignored" && around.zone === "large") zone = "large"
    const isTrusted = around.isTrusted && (!isCheckpoint || zone === prior?.zone)
    return { path, stats, prior, zone, top: beginsZone ? path : around.top, ignores: around.ignores, isTrusted }
  }

  /**
   * Whether a folder is another worktree. After the action, a folder that had project files or is guarded never counts,
   * or a step could hide its changes there.
   */
  const isOtherWorktree = ({ path, prior }: Visit): boolean =>
    path !== "" &&
    (isCheckpoint || (!prior?.children?.size && !coverage.isGuarded(`${readablePath(path)}/`))) &&
    isLinkedWorktree(readablePath(`${walk.folder}/${path}`))

  const scanFolder = async (visit: Visit): Promise<Entry | undefined> => {
    const { path, stats, prior, zone } = visit
    const isDisputed = walk.disputed?.some((each) => isAtOrBelow(each, path) || isAtOrBelow(path, each)) === true
    let isSame = visit.isTrusted && !isDisputed && isAsSeen(prior, stats)
    if (isSame && walk.unchanged?.has(listingId(prior))) return prior
    const folder = joined(walk.folder, path)
    const known = prior?.children
    const unlisted = entryFor(stats, zone)
    const children: Array<Entry | undefined> = []
    let names: Array<string>
    try {
      names = zone === "foreign" ? [] : isSame ? [...known!.keys()] : listNames(visit)
      if (!isSame && names.includes(".git") && isOtherWorktree(visit)) return scanFolder({ ...visit, zone: "foreign" })
      const own = zone === "project" && walk.ignores ? ignoresIn(visit, names) : undefined
      const around = own ? { ...visit, ignores: own.ignores, isTrusted: visit.isTrusted && own.isAsBefore } : visit
      const keepsZones = around.isTrusted && !isDisputed

      for (const name of names) {
        if (++looks >= looksBetweenPauses) {
          looks = 0
          if (pace.isDue()) await pace.pause()
        }
        const now = statOf(`${folder}/${name}`)
        const before = known?.get(name)
        const isFolder = now?.isDirectory() === true
        let entry: Entry | undefined
        if (now === undefined) entry = undefined
        else if (!isFolder && keepsZones && isAsSeen(before, now)) entry = before
        else {
          const inner = joined(path, name)
          const wasWorktree = isCheckpoint && before?.zone === "foreign" && !isAsSeen(before, now)
          const keepsZone = keepsZones && !wasWorktree && (before?.kind === "folder") === isFolder
          const innerZone =
            (keepsZone ? before?.zone : undefined) ?? (isFolder ? zoneOfFolder : zoneOfFile)(inner, around, coverage)
          if (innerZone === undefined) entry = undefined
          else if (isFolder) entry = await scanFolder(visitOf(inner, now, innerZone, before, around))
          else entry = isAsSeen(before, now) ? { ...before, zone: innerZone } : readFile(inner, now, innerZone, before)
        }
        if (entry !== undefined) onEntry?.(path, name, entry, zone)
        isSame &&= entry === before
        children.push(entry)
      }
    } catch (error) {
      if (isDenied(error)) return { ...unlisted, state: "unreadable" }
      if (isMissing(error)) return undefined
      throw error
    }
    if (isSame) return prior
    const found = new Map<string, Entry>()
    children.forEach((entry, index) => entry && found.set(names[index]!, entry))
    return { ...unlisted, children: found, listing: isCheckpoint ? saveListing(pack, found) : undefined }
  }

  const stats = statOf(walk.folder)
  if (!stats?.isDirectory()) return undefined
  const ignores = walk.ignores ?? (() => [])
  return scanFolder({
    path: "",
    stats,
    prior: earlier,
    zone: "project",
    top: "",
    ignores,
    isTrusted: walk.trustsEarlier
  })
}
