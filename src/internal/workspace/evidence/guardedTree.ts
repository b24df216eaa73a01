// Finds the guarded links and files in a root without walking all of it. This runs before every write, so it must be
// fast. It reads the disk synchronously, and lists a folder again only if the folder has changed.
import { readdirSync, type Stats } from "node:fs"
import { dirname } from "node:path"
import { isDependencyFolder } from "../../core/disposable.js"
import { isOlderThanATick, isSameFile, statsOf, stillHolds } from "../../engine/judge/survey.js"
import type { Claims } from "../../engine/rules/claims.js"
import { unlessUnreadable } from "../../engine/runtime/files.js"
import { trackedLinks } from "./trackedLinks.js"

export interface GuardedTree {
  /**
   * Lists links that are guarded or lead to a guarded path: each tracked one that may lead to one of these `paths`, and
   * those that a short search finds. That search may be a second old, except in the folders that contain the `paths`.
   */
  readonly linksNear: (paths: ReadonlyArray<string>) => ReadonlyArray<string>
  /** Lists the guarded paths that are hard links to this file. */
  readonly twinsOf: (file: Stats, paths: ReadonlyArray<string>) => ReadonlyArray<string>
}

type ListingKey = "files" | "links" | "guardedFolders" | "otherFolders"

/** The contents of one folder. Paths are relative to the root, and a folder's path ends in a slash. */
interface Listing extends Record<ListingKey, ReadonlyArray<string>> {
  /** The folder's stats when it was listed. They are absent if they were too fresh to reveal a later change. */
  readonly stats: Stats | undefined
  readonly listedAt: number
}

/**
 * A rule can match a name in any folder, so unguarded folders are searched too for links that git does not track, until
 * this many names have been seen.
 */
const mostOtherNames = 300

// Above these sizes, a listing is trusted for a second without being checked. That is safe enough, because only a
// person can make a guarded link.
const [mostFoldersChecked, mostFilesListedAgain, trustedMs] = [20, 200, 1000]

export const guardedTree = (root: string, { isGuarded, leadsToGuarded }: Claims): GuardedTree => {
  const listings = new Map<string, Listing>()

  const matters = (link: string): boolean => isGuarded(link) || leadsToGuarded(link)

  const list = (folder: string): Listing => {
    const [stats, listedAt] = [statsOf(`${root}/${folder}`), performance.now()]
    const found: Record<ListingKey, Array<string>> = { files: [], links: [], guardedFolders: [], otherFolders: [] }
    // A folder that is missing or unreadable counts as empty, because nothing can be reached through it.
    for (const entry of unlessUnreadable(() => readdirSync(`${root}/${folder}`, { withFileTypes: true })) ?? []) {
      const path = folder + entry.name
      if (entry.isSymbolicLink()) {
        if (matters(path)) found.links.push(path)
      } else if (!entry.isDirectory()) found.files.push(path)
      // Dependency folders are skipped, because an installed package may be a link to the project's own source.
      else if (isDependencyFolder(entry.name)) continue
      else if (leadsToGuarded(path)) found.guardedFolders.push(`${path}/`)
      else if (!`/${path}/`.includes("/.git/")) found.otherFolders.push(`${path}/`)
    }
    const isSettled = stats !== undefined && isOlderThanATick(stats, Date.now())
    return { ...found, stats: isSettled ? stats : undefined, listedAt }
  }

  const listingOf = (folder: string): Listing => {
    const known = listings.get(folder)
    const isTrusted =
      known && known.files.length > mostFilesListedAgain && performance.now() - known.listedAt < trustedMs
    if (isTrusted || (known?.stats && stillHolds({ path: `${root}/${folder}`, stats: known.stats }))) return known
    return listings.set(folder, list(folder)).get(folder)!
  }

  /**
   * Lists the folders that contain these paths, and then the guarded folders, and then others until it has seen
   * `mostNames` in those. If that is 0, it stops after the first few guarded folders.
   */
  const search = (paths: ReadonlyArray<string>, mostNames: number): Array<Listing> => {
    const isThorough = mostNames > 0
    const inRoot = paths.filter((path) => !/^(\.\.)?\//.test(path))
    const above = inRoot.flatMap((path) => Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index + 1)))
    const folders = new Set(["", ...above])
    const found: Array<Listing> = []
    const others = new Set<string>()
    const visit = (folder: string): Listing => {
      const listing = listingOf(folder)
      found.push(listing)
      for (const each of isThorough ? listing.otherFolders : []) others.add(each)
      return listing
    }
    for (const folder of folders) {
      for (const each of visit(folder).guardedFolders)
        if (isThorough || folders.size < mostFoldersChecked) folders.add(each)
    }
    let names = 0
    for (const folder of others) {
      if (names > mostNames) break
      const { files, guardedFolders, otherFolders } = visit(folder)
      for (const each of guardedFolders) others.add(each)
      names += files.length + guardedFolders.length + otherFolders.length
    }
    return found
  }

  const trackedTo = trackedLinks(root, (link) => !dirname(link).split("/").some(isDependencyFolder) && matters(link))

  let all = { links: [] as ReadonlyArray<string>, foundAt: -Infinity }
  return {
    linksNear: (paths) => {
      if (performance.now() - all.foundAt > trustedMs) {
        all = { links: search([], mostOtherNames).flatMap(({ links }) => links), foundAt: performance.now() }
      }
      return [...new Set([...all.links, ...trackedTo(paths), ...search(paths, 0).flatMap(({ links }) => links)])]
    },
    // Few written files have a hard link, so this search can afford to be complete.
    twinsOf: (file, paths) =>
      search(paths, Infinity).flatMap(({ files }) =>
        files.filter((path) => isGuarded(path) && isSameFile(statsOf(`${root}/${path}`), file))
      )
  }
}
