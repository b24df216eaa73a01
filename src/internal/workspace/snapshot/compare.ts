// What differs between two scans of one area.
import { isMissing } from "../service/files.js"
import type { Area, Version } from "../store/format.js"
import type { Pack } from "../store/pack.js"
import { joined, nameOf, readablePath, readPlainFile } from "./paths.js"
import { type Entry, isPartial, isSameVersion, isUnread, type Zone } from "./tree.js"

/** A version, and the way to its bytes. Only a file that was not too large has any. */
export interface Content extends Version {
  readonly bytes: () => Buffer | undefined
}

export interface Located {
  readonly area: Area
  readonly path: string
}

export interface Difference extends Located {
  readonly zone: Zone
  readonly before: Content | undefined
  readonly after: Content | undefined
  /** What was moved keeps this value, so it pairs a deletion with a creation. */
  readonly identity: string
  /** The change was made no later than this, by the disk's clock. */
  readonly changedBy: number
}

/** Something that was not saved, such as `node_modules`, and is no longer at `path`. */
export interface Lost extends Located {
  readonly zone: Zone
  readonly movedTo: string | undefined
}

export interface Comparison {
  /** Every folder comes before what it holds. */
  readonly differences: Array<Difference>
  readonly lost: Array<Lost>
  /** What could be read before the action, and cannot now. */
  readonly concealed: Array<Located & { readonly before: Entry | undefined; readonly after: Entry }>
  /** The folders of dependencies or build output that have changed at their top. */
  readonly rebuilt: Array<string>
  /** The git folders that are new. */
  readonly newRepositories: Array<string>
}

export const fileOf = ({ area, path }: Located): string => joined(area.folder, path)

export const shownPath = ({ area, path }: Located): string => joined(area.shownAs, path)

/** The path for a message. A control character in a name must not start a line of its own. */
export const labelOf = (located: Located): string => {
  const path = readablePath(shownPath(located)) || "."
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path
}

export const versionOf = ({ kind, mode, size, content, offset }: Version): Version => {
  return { kind, mode, size, content, offset }
}

export const savedContent = (version: Version, read: Pack["read"]): Content => ({
  ...versionOf(version),
  bytes: () => (version.offset < 0 ? undefined : read([version.offset, version.size, version.content]))
})

export const contentOnDisk = (version: Version, file: string): Content => ({
  ...versionOf(version),
  bytes: () => {
    try {
      return version.kind !== "file" || isUnread(version) ? undefined : readPlainFile(file)
    } catch (error) {
      // The file has gone since the scan, and is judged by its path.
      if (isMissing(error)) return undefined
      throw error
    }
  }
})

/** A file that was not read is compared by its times. */
const isUnchanged = (a: Entry | undefined, b: Entry | undefined): boolean =>
  a?.kind === "file" && b?.kind === "file" && (isUnread(a) || isUnread(b))
    ? a.mode === b.mode && a.size === b.size && a.mtime === b.mtime && a.ctime === b.ctime && a.inode === b.inode
    : isSameVersion(a, b)

// Identifies what was moved. The inode is not enough, since something new can reuse it. A move also keeps the `mtime`.
const identityOf = ({ kind, inode, mtime }: Entry): string => `${kind} ${inode} ${mtime}`

export const compareTrees = (
  area: Area,
  earlier: Entry | undefined,
  later: Entry | undefined,
  pack: Pack
): Comparison => {
  const result: Comparison = { differences: [], lost: [], concealed: [], rebuilt: [], newRepositories: [] }
  const gone: Array<readonly [string, Entry]> = []
  const arrived = new Map<string, string>()

  /**
   * `movedAt` is when a parent folder was moved here. `emptiedAt` is when the nearest existing parent last changed,
   * which dates a deletion.
   */
  const compare = (
    path: string,
    before: Entry | undefined,
    after: Entry | undefined,
    movedAt: number,
    emptiedAt: number
  ): void => {
    if (before === after) return
    if (after?.state === "unreadable" && before?.state !== "unreadable") {
      return void result.concealed.push({ area, path, before, after })
    }
    // Nothing is known of what an unreadable folder held, so nothing in it was seen to come or go.
    if (before?.state === "unreadable" && before.kind === "folder") return
    if (before === undefined) arrived.set(identityOf(after!), path)
    if (after === undefined && (isPartial(before) || isUnread(before))) gone.push([path, before!])
    if (after?.zone === "disposable" && after.mtime !== before?.mtime) result.rebuilt.push(path)
    if (before === undefined && nameOf(path) === ".git" && after?.zone === "foreign") result.newRepositories.push(path)

    // A folder that is only partly listed is not reported as a change itself.
    const isSearched = before?.kind === after?.kind && (isPartial(before) || isPartial(after))
    const [from, to] = [before, after].map((entry) => (isSearched || isPartial(entry) ? undefined : entry))
    if (!isUnchanged(from, to) && (path !== "" || area.role === "root")) {
      result.differences.push({
        area,
        path,
        zone: (to === undefined || (from !== undefined && from.zone !== "ignored") ? from! : to).zone,
        before: from && savedContent(from, pack.read),
        after: to && contentOnDisk(to, fileOf({ area, path })),
        identity: identityOf((after ?? before)!),
        changedBy: Math.max(movedAt, after?.ctime ?? emptiedAt)
      })
    }
    const cameAt = after !== undefined && after.inode !== before?.inode ? Math.max(movedAt, after.ctime) : movedAt
    for (const name of new Set([...(before?.children?.keys() ?? []), ...(after?.children?.keys() ?? [])])) {
      const [a, b] = [before?.children?.get(name), after?.children?.get(name)]
      if (a !== b) compare(joined(path, name), a, b, cameAt, after?.ctime ?? emptiedAt)
    }
  }

  compare("", earlier, later, 0, Infinity)
  for (const [path, entry] of gone) {
    const isInLostFolder = result.lost.some((outer) => path.startsWith(`${outer.path}/`))
    if (!isInLostFolder) result.lost.push({ area, path, zone: entry.zone, movedTo: arrived.get(identityOf(entry)) })
  }
  return result
}
