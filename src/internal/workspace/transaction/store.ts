// The store holds one private folder for each root:
//
//   level-0/      the lock, the pack, `cache.json`, and `pending.json` or `undoing.json` while a transaction is open
//   level-1/ …    the same, for transactions inside a transaction
//   kept/ID/      what one undo displaced: a pack and `kept.json`
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  writeFileSync
} from "node:fs"
import { rm } from "node:fs/promises"
import { homedir } from "node:os"
import { basename, dirname, isAbsolute, join, resolve } from "node:path"
import { isAtOrBelow, Obstacle, unlessMissing } from "./disk.js"
import { shortHash } from "./pack.js"

/** Of `cache.json`, `pending.json`, `kept.json` and the packs that they describe. */
export const storeVersion = 1

const dayMs = 24 * 60 * 60 * 1000

const keptForMs = 30 * dayMs

const defaultStore = (): string => {
  const { POLYDEUKES_STORE: chosen, XDG_STATE_HOME: state = "" } = process.env
  return chosen || join(isAbsolute(state) ? state : join(homedir(), ".local/state"), "polydeukes-effect")
}

/** An absolute path with its links resolved, as far as it exists. */
export const realPlace = (path: string): string =>
  unlessMissing(() => realpathSync(path)) ?? join(realPlace(dirname(path)), basename(path))

/** The folder of one root in the store. Nothing is created. */
export const homeOf = (root: string, store: string | undefined): string => {
  const folder = realPlace(resolve(store ?? defaultStore()))
  if (root === "/" || isAtOrBelow(folder, root)) {
    throw new Obstacle(
      "InvalidInput",
      `the store ${folder} lies inside the root: set POLYDEUKES_STORE to another folder`
    )
  }
  return join(folder, `root-${shortHash(root)}`)
}

export const makePrivateFolder = (folder: string): void => {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const stats = lstatSync(folder)
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) {
    throw new Obstacle("InvalidInput", `${folder} is not a folder of this user's own`)
  }
  if ((stats.mode & 0o077) !== 0) chmodSync(folder, 0o700)
}

export const levelFolder = (home: string, depth: number): string => `${home}/level-${depth}`

export const journalIn = (level: string): string | undefined =>
  [`${level}/undoing.json`, `${level}/pending.json`].find((file) => existsSync(file))

export const ensureVersion = (stored: { readonly version: number }, file: string): void => {
  if (stored.version === storeVersion) return
  throw new Obstacle("InvalidInput", `${file} has version ${stored.version}: it needs a newer polydeukes-effect`)
}

export const namesIn = (folder: string): Array<string> => unlessMissing(() => readdirSync(folder)) ?? []

const ageOf = (path: string): number => Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0)

export const discard = (path: string): Promise<void> => rm(path, { recursive: true, force: true })

/** Drops what was kept too long ago, and the oldest of the rest while they are too large together. */
export const trimKept = async (home: string, maxBytes: number): Promise<void> => {
  const newestFirst = namesIn(`${home}/kept`)
    .map((id) => ({ folder: `${home}/kept/${id}`, age: ageOf(`${home}/kept/${id}`) }))
    .sort((a, b) => a.age - b.age)
  let bytes = 0
  for (const [index, { folder, age }] of newestFirst.entries()) {
    bytes += statSync(`${folder}/pack`, { throwIfNoEntry: false })?.size ?? 0
    if (age > keptForMs || (index > 0 && bytes > maxBytes)) await discard(folder)
  }
}

/** Once a day, drops what is too old here, and the folders of roots that have long gone unused. */
export const sweep = async (home: string, maxBytes: number): Promise<void> => {
  if (ageOf(`${home}/used`) < dayMs) return
  writeFileSync(`${home}/used`, new Date().toISOString(), { mode: 0o600 })
  await trimKept(home, maxBytes)
  for (const name of namesIn(dirname(home))) {
    const other = join(dirname(home), name)
    const isUnused =
      /^root-[\w-]{22}$/.test(name) && existsSync(`${other}/used`) && ageOf(`${other}/used`) > keptForMs + dayMs
    const level = levelFolder(other, 0)
    if (isUnused && journalIn(level) === undefined && namesIn(`${level}/lock`).length === 0) await discard(other)
  }
}
