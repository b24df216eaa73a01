// Checkpoints share one pack, so a file is saved again only when it has changed. `cache.json` describes the last one.
import { randomUUID } from "node:crypto"
import { readFileSync, statSync, writeFileSync } from "node:fs"
import { decodeStored, StoredCache, StoredCheckpoint } from "./format.js"
import { discard, makeFolderIn, namesIn } from "./home.js"
import { listOpen, pathOfOpen, readOpen } from "./openSteps.js"
import { stampOf } from "./pack.js"

const spareBytes = 32 * 1024 * 1024

/** Gives `undefined` if the cache is absent or damaged, or if most of its pack is earlier versions. */
export const readCache = (home: string, maxStoreBytes: number): StoredCache | undefined => {
  try {
    const cache = decodeStored(StoredCache, "cache.json", readFileSync(`${home}/cache.json`, "utf8"))
    const stats = statSync(`${home}/${cache.pack}`)
    const room = Math.min(cache.firstPackSize + spareBytes, maxStoreBytes / 2)
    return stampOf(stats) === cache.packStamp && stats.size <= cache.firstPackSize + room ? cache : undefined
  } catch {
    // The cache only saves time, so it is made anew.
    return undefined
  }
}

export const discardCache = (home: string): void => discard(`${home}/cache.json`)

/** Some file systems flush a file that replaces another to the disk, which is slow, so the old one is removed first. */
export const writeCache = (home: string, cache: StoredCache): void => {
  discardCache(home)
  writeFileSync(`${home}/cache.json`, JSON.stringify(cache), { mode: 0o600 })
}

export const newPackName = (home: string): string => {
  makeFolderIn(home, "packs")
  return `packs/${randomUUID()}`
}

/** Removes every pack but `inUse` and those of open steps. Call it with the store's lock held. */
export const sweepPacks = (home: string, inUse: string | undefined): void => {
  const others = namesIn(`${home}/packs`)
    .map((name) => `packs/${name}`)
    .filter((pack) => pack !== inUse)
  if (others.length === 0) return
  let needed: Array<string>
  try {
    const steps = listOpen(home).filter(({ kind }) => kind !== "write")
    needed = steps.map((file) => decodeStored(StoredCheckpoint, pathOfOpen(home, file), readOpen(home, file)!).pack)
  } catch {
    // A step that cannot be read may need any of them.
    return
  }
  for (const pack of others) if (!needed.includes(pack)) discard(`${home}/${pack}`)
}
