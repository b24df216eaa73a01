// Writes a checkpoint down before the action runs, so that it outlives a kill, and reads it back.
import { readFileSync, renameSync, rmSync } from "node:fs"
import type { Cache, Checkpoint, Plan } from "./checkpoint.js"
import type { Area } from "./differences.js"
import { Obstacle, unlessMissing, writeWhole } from "./disk.js"
import { closeNotices, noticeFile, noticeReader, type Notices, openNotices } from "./notices.js"
import { openPack, type Pack } from "./pack.js"
import { type Rules, rulesFrom } from "./rules.js"
import { discard, ensureVersion, journalIn, storeVersion, sweep } from "./store.js"
import { takeCheckpoint } from "./takeCheckpoint.js"
import { type Entry, type Listing, listingOf, loadChildren } from "./tree.js"

/** A transaction that has not been settled. */
export interface Open extends Checkpoint {
  readonly home: string
  readonly level: string
  readonly pack: Pack
  readonly startedAt: string
  /** It was killed in the middle of an undo, so the tree is neither the action's nor the checkpoint's. */
  readonly isHalfUndone: boolean
  readonly notices: () => Notices
  /** Forgets the checkpoint. Without this, the next transaction finds it pending. */
  readonly settle: () => void
  readonly close: () => Promise<void>
}

type StoredTrees = ReadonlyArray<
  readonly [Area, (Omit<Entry, "children"> & { readonly children?: Listing | undefined })?]
>

interface Journal extends Pick<Checkpoint, "plan" | "extent" | "repositories" | "aliases"> {
  readonly version: number
  readonly startedAt: string
  readonly noticeFile: string
  readonly layerName?: string | undefined
  /** The bytes are in Base64. */
  readonly ruleFiles: ReadonlyArray<readonly [string, string | null]>
  readonly trees: StoredTrees
}

const storeTrees = async (pack: Pack, trees: Checkpoint["trees"]): Promise<StoredTrees> => {
  const stored: Array<StoredTrees[number]> = []
  for (const [area, top] of trees) {
    stored.push(top ? [area, { ...top, children: top.children && (await listingOf(pack, top.children)) }] : [area])
  }
  return stored
}

const loadTrees = async (pack: Pack, stored: StoredTrees): Promise<Checkpoint["trees"]> => {
  const trees: Array<Checkpoint["trees"][number]> = []
  for (const [area, top] of stored) {
    trees.push([area, top && { ...top, children: top.children && (await loadChildren(pack, top.children)) }])
  }
  return trees
}

const cachesInMemory = 4

const caches = new Map<string, { readonly stamp: string; readonly cache: Cache }>()

const loadCache = async (level: string, pack: Pack): Promise<Cache | undefined> => {
  const remembered = caches.get(level)
  if (remembered?.stamp === pack.stamp()) return remembered.cache
  try {
    const text = readFileSync(`${level}/cache.json`, "utf8")
    const stored = JSON.parse(text) as Omit<Cache, "trees"> & { version: number; stamp: string; trees: StoredTrees }
    if (stored.version !== storeVersion || stored.stamp !== pack.stamp()) return undefined
    return { ...stored, trees: await loadTrees(pack, stored.trees) }
  } catch {
    // The cache only saves time, so one that is absent or damaged is made anew.
    return undefined
  }
}

const dropCache = async (level: string): Promise<void> => {
  caches.delete(level)
  await discard(`${level}/cache.json`)
  await discard(`${level}/pack`)
}

export const markUndoing = ({ level }: Open): void =>
  unlessMissing(() => renameSync(`${level}/pending.json`, `${level}/undoing.json`))

export const forgetJournal = (level: string): void => {
  for (const name of ["pending.json", "undoing.json", "rules"])
    rmSync(`${level}/${name}`, { recursive: true, force: true })
}

const handlesFor = (level: string, notices: string): Pick<Open, "notices" | "settle"> => ({
  notices: noticeReader(notices),
  settle: () => {
    forgetJournal(level)
    closeNotices(notices)
  }
})

const spareBytes = 32 * 1024 * 1024

/** Takes a checkpoint. Without `isRecoverable` it leaves no journal, since nothing will be undone. */
export const begin = async (
  home: string,
  level: string,
  plan: Plan,
  rules: Rules,
  isRecoverable: boolean
): Promise<Open> => {
  await sweep(home, plan.maxStoreBytes)
  const notices = noticeFile(plan.root, plan.id)
  let pack = openPack(`${level}/pack`)
  try {
    const earlier = await loadCache(level, pack)
    if (earlier === undefined && pack.size() > 0) {
      await dropCache(level)
      const empty = openPack(`${level}/pack`)
      pack.close()
      pack = empty
    }
    openNotices(notices)
    const { checkpoint, cache, bytes } = await takeCheckpoint(plan, rules, pack, earlier)
    const trees = await storeTrees(pack, checkpoint.trees)
    const stamp = pack.stamp()
    writeWhole(`${level}/cache.json`, { ...cache, version: storeVersion, stamp, trees })
    caches.delete(level)
    if (caches.set(level, { stamp, cache }).size > cachesInMemory) caches.delete(caches.keys().next().value!)

    const { extent, repositories, aliases } = checkpoint
    const ruleFiles = [...rules.files].map(([name, content]) => [name, content?.toString("base64") ?? null] as const)
    const startedAt = new Date().toISOString()
    const journal: Journal = {
      version: storeVersion,
      startedAt,
      plan,
      noticeFile: notices,
      layerName: rules.layerName,
      ruleFiles,
      extent,
      repositories,
      aliases,
      trees
    }
    if (isRecoverable) writeWhole(`${level}/pending.json`, journal)

    const close = async (): Promise<void> => {
      pack.close()
      // A pack only grows, so it is started afresh once most of it is earlier versions.
      const isBloated = pack.size() > Math.min(2 * bytes, plan.maxStoreBytes) + spareBytes
      if (isBloated && journalIn(level) === undefined) await dropCache(level)
    }
    return { ...checkpoint, home, level, pack, startedAt, isHalfUndone: false, ...handlesFor(level, notices), close }
  } catch (error) {
    pack.close()
    closeNotices(notices)
    // What was half saved would only fill the disk.
    await dropCache(level)
    throw error
  }
}

const uuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/

/** The transaction that a killed process left open at this level, if any. */
export const reopen = async (home: string, level: string): Promise<Open | undefined> => {
  const file = journalIn(level)
  if (file === undefined) return undefined
  const pack = openPack(`${level}/pack`)
  try {
    const journal = JSON.parse(readFileSync(file, "utf8")) as Journal
    ensureVersion(journal, file)
    // Recovery kills each process whose environment holds the id, and a short one is in every environment.
    if (!uuid.test(journal.plan.id)) throw new Error(`the id in ${file} is damaged`)
    const files = journal.ruleFiles.map(
      ([name, text]) => [name, text === null ? undefined : Buffer.from(text, "base64")] as const
    )
    return {
      ...journal,
      rules: rulesFrom(new Map(files), journal.layerName),
      trees: await loadTrees(pack, journal.trees),
      home,
      level,
      pack,
      isHalfUndone: file.endsWith("undoing.json"),
      ...handlesFor(level, journal.noticeFile),
      close: async () => pack.close()
    }
  } catch (error) {
    pack.close()
    const advice = "Run `pdks-effect recover --keep` to accept the files as they are"
    throw new Obstacle(
      "InvalidOutput",
      `an unfinished transaction cannot be read: ${(error as Error).message}. ${advice}`
    )
  }
}
