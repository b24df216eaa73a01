// One transaction at a time works on a root. The lock is a folder around one empty folder that names its holder. It
// is taken by a rename, which succeeds only onto nothing or an empty folder, and a dead holder is evicted by its name.
import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { errorCode } from "../../core/fault.js"
import { isAncestor, newOwner, ownerState, readOwner } from "../owner.js"
import { Obstacle, unlessMissing } from "./disk.js"
import { levelFolder, makePrivateFolder, namesIn } from "./store.js"

export interface Lock {
  readonly depth: number
  readonly level: string
  readonly release: () => void
}

const pollMs = 15

// A child that was not told of the transaction around it would wait for ever, since that one waits for the child.
const ancestorPatienceMs = 5000

/** Who holds the lock of a level, after evicting a holder that has ended. */
export const holderOf = (level: string): { readonly pid: number; readonly id: string } | undefined => {
  for (const name of namesIn(`${level}/lock`)) {
    const state = ownerState(name)
    if (state === "elsewhere") {
      throw new Obstacle("Spawn", `another host has a transaction on this root; if it has ended, remove ${level}/lock`)
    }
    if (state === "running") return readOwner(name)
    unlessMissing(() => rmdirSync(`${level}/lock/${name}`))
  }
  return undefined
}

const tryToTake = (home: string, depth: number, id: string): Lock | undefined => {
  const level = levelFolder(home, depth)
  const name = newOwner(id)
  const draft = `${level}/lock-${id}`
  mkdirSync(`${draft}/${name}`, { recursive: true, mode: 0o700 })
  try {
    renameSync(draft, `${level}/lock`)
  } catch (error) {
    rmSync(draft, { recursive: true })
    if (["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) return undefined
    throw error
  }
  return { depth, level, release: () => unlessMissing(() => rmdirSync(`${level}/lock/${name}`)) }
}

/** The waiters of this process for each level, so that they go in order of arrival. */
const waiters = new Map<string, Set<string>>()

/**
 * Waits for the root, for as long as it takes. A transaction inside one of `enclosing` takes the next level instead.
 * Gives `undefined` once `isAbandoned` holds.
 */
export const takeLock = async (
  home: string,
  id: string,
  enclosing: ReadonlyArray<string>,
  isAbandoned: () => boolean,
  depth = 0
): Promise<Lock | undefined> => {
  makePrivateFolder(home)
  const level = levelFolder(home, depth)
  const queue = waiters.get(level) ?? new Set()
  waiters.set(level, queue.add(id))
  const start = performance.now()
  try {
    for (; !isAbandoned(); await sleep(pollMs)) {
      const holder = holderOf(level)
      if (holder === undefined) {
        const lock = queue.values().next().value === id ? tryToTake(home, depth, id) : undefined
        if (lock !== undefined) return lock
        continue
      }
      const isOverdue = performance.now() - start > ancestorPatienceMs
      if (enclosing.includes(holder.id) || (isOverdue && isAncestor(holder.pid))) break
      unlessMissing(() => writeFileSync(`${level}/wanted`, id, { mode: 0o600 }))
    }
  } finally {
    queue.delete(id)
    if (queue.size === 0) waiters.delete(level)
  }
  return isAbandoned() ? undefined : takeLock(home, id, enclosing, isAbandoned, depth + 1)
}

/** Resolves once another transaction waits for this lock. */
export const untilWanted = async ({ level }: Lock, signal: AbortSignal): Promise<void> => {
  const stamp = (): number | undefined => statSync(`${level}/wanted`, { throwIfNoEntry: false })?.mtimeMs
  const first = stamp()
  while (stamp() === first) await sleep(100, undefined, { signal })
}

/** Lets the transactions inside this one finish. What a killed one left is part of this one's changes. */
export const closeInnerLevels = async (home: string, depth: number): Promise<void> => {
  for (let inner = depth + 1; existsSync(levelFolder(home, inner)); inner++) {
    const level = levelFolder(home, inner)
    while (holderOf(level) !== undefined) await sleep(pollMs)
    for (const name of ["pending.json", "undoing.json"]) rmSync(`${level}/${name}`, { force: true })
  }
}
