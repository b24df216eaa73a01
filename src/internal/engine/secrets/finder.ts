// Finds a root's secret files at any depth, and keeps their texts up to date.
import { readdirSync, type Stats, statSync } from "node:fs"
import { isDependencyFolder } from "../../core/disposable.js"
import { readBytes, unlessUnreadable } from "../runtime/files.js"
import { largestFile, textIn } from "./contents.js"

export interface Finder {
  /** The texts by path. It gives the same map for as long as nothing has changed. */
  readonly texts: () => ReadonlyMap<string, string>
  /** The files that were found but have no text, such as binary and very large ones. */
  readonly unread: () => Array<string>
  /** Has the next call search again. */
  readonly refresh: () => void
  /** Has every later call look at this file, which may be about to appear. */
  readonly expect: (path: string) => void
}

/** A place where one process leaves what it saw of each folder for the next. */
export interface SearchNotes {
  readonly read: () => string | undefined
  readonly write: (notes: string) => void
}

/** Notes are written only after a search that had to list this many folders. */
const foldersWorthNotes = 200

/** A file system's clock may be this coarse, so a newer time proves nothing. */
const clockStepMs = 2000

/**
 * After a search, the next automatic one waits 50 times as long as it took, so searching uses at most 2% of the time.
 */
const restPerSearch = 50

type Known<A> = Map<string, { readonly stamp: string; readonly value: A | undefined }>

interface Listing {
  readonly files: ReadonlyArray<string>
  readonly folders: ReadonlyArray<string>
}

/** Calls `read` again only if the file or folder has changed. Gives `undefined` for one that cannot be read. */
const remembering =
  <A>(known: Known<A>, read: (path: string, stats: Stats) => A) =>
  (path: string): A | undefined => {
    const stats = unlessUnreadable(() => statSync(path, { throwIfNoEntry: false }))
    if (stats === undefined) return undefined
    const stamp = `${stats.ino} ${stats.size} ${stats.ctimeMs}`
    if (known.get(path)?.stamp === stamp) return known.get(path)!.value
    const isSettled = Date.now() - stats.ctimeMs > clockStepMs
    const value = unlessUnreadable(() => read(path, stats))
    if (isSettled) known.set(path, { stamp, value })
    return value
  }

/** Python environments and caches are not searched. */
const marksForeignFolder = (name: string): boolean => name === "pyvenv.cfg" || name === "CACHEDIR.TAG"

/** `isWanted` is asked about paths from the root. */
export const makeFinder = (
  root: string,
  isWanted: (path: string) => boolean,
  descends: boolean,
  notes?: SearchNotes
): Finder => {
  const textOf = remembering(new Map(), (path, stats) =>
    stats.isFile() && stats.size <= largestFile ? textIn(readBytes(path)) : undefined
  )

  const listings: Known<Listing | undefined> = new Map()
  let listed = 0
  const listingOf = remembering(listings, (folder) => {
    listed++
    const entries = readdirSync(folder, { withFileTypes: true })
    if (folder !== root && entries.some(({ name }) => marksForeignFolder(name))) return undefined
    const prefix = `${folder}/`.slice(root.length + 1)
    const files = entries.filter((entry) => !entry.isDirectory() && isWanted(prefix + entry.name))
    const folders = entries.filter(
      (entry) => entry.isDirectory() && entry.name !== ".git" && !isDependencyFolder(entry.name)
    )
    return { files: files.map(({ name }) => prefix + name), folders: folders.map(({ name }) => name) }
  })

  const search = (folder: string): Array<string> => {
    const { files = [], folders = [] } = listingOf(folder) ?? {}
    return files.concat(descends ? folders.flatMap((name) => search(`${folder}/${name}`)) : [])
  }

  const searchWithNotes = (): Array<string> => {
    const noted = listings.size === 0 ? notes?.read() : undefined
    for (const [folder, listing] of noted ? (JSON.parse(noted) as typeof listings) : []) listings.set(folder, listing)
    listed = 0
    const found = search(root)
    if (listed >= foldersWorthNotes) notes?.write(JSON.stringify([...listings]))
    return found
  }

  let paths = new Set<string>()
  let nextSearch = 0
  let texts: ReadonlyMap<string, string> = new Map()

  const currentTexts = (): ReadonlyMap<string, string> => {
    const start = performance.now()
    if (start >= nextSearch) {
      paths = new Set([".env", ...paths, ...searchWithNotes()])
      nextSearch = start + restPerSearch * (performance.now() - start)
    }
    const current = new Map<string, string>()
    for (const path of paths) {
      const text = textOf(`${root}/${path}`)
      if (text !== undefined) current.set(path, text)
    }
    if (current.size !== texts.size || [...current].some(([path, text]) => texts.get(path) !== text)) texts = current
    return texts
  }

  return {
    texts: currentTexts,
    unread: () => {
      const read = currentTexts()
      return [...paths].filter(
        (path) => !read.has(path) && unlessUnreadable(() => statSync(`${root}/${path}`).isFile())
      )
    },
    refresh: () => void (nextSearch = 0),
    expect: (path) => void paths.add(path)
  }
}
