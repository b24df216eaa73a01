// Node has no file lock, so the lock is a folder, LOG.lock. It contains one empty folder whose name identifies the
// writer. A writer takes the lock with a rename, which succeeds only if the target is missing or empty, so exactly one
// writer wins. A dead writer is evicted by removing the folder with its name, which can never remove a newer writer.
// Git ignores empty folders, so the lock never shows up as a change.
import { randomBytes } from "node:crypto"
import * as fs from "node:fs"
import { ReplayLogError } from "./error.js"
import { newOwner, ownerState } from "../workspace/service/owner.js"

const attempts = 5

/** Describes who holds the lock, or returns `undefined` if that process has certainly ended. */
const describeHolder = (lock: string, owner: string): string | undefined =>
  ({
    ended: undefined,
    running: `process ${Number.parseInt(owner)}; a log takes one writer at a time`,
    elsewhere: `a process on another host; if it has ended, remove ${lock}`
  })[ownerState(owner)]

const ownersOf = (lock: string): ReadonlyArray<string> => {
  try {
    return fs.readdirSync(lock)
  } catch {
    // The holder may have just released the lock. If the fault persists, the last attempt to rename reports it.
    return []
  }
}

const removeFolder = (folder: string): void => fs.rmSync(folder, { recursive: true, force: true })

const evictTheDead = (path: string, lock: string): void => {
  for (const owner of ownersOf(lock)) {
    const holder = describeHolder(lock, owner)
    if (holder !== undefined)
      throw new ReplayLogError({ kind: "Locked", reason: `${path} is being written by ${holder}` })
    removeFolder(`${lock}/${owner}`)
  }
}

/** Takes the lock of the log at `realPath`, or throws. Returns a function that releases the lock. */
export const takeLogLock = (path: string, realPath: string): (() => void) => {
  const self = newOwner()
  const lock = `${realPath}.lock`
  const draft = `${lock}-${randomBytes(6).toString("hex")}`

  const release = (): void => {
    try {
      if (fs.existsSync(`${lock}/${self}`)) fs.renameSync(lock, draft)
      removeFolder(draft)
    } catch {
      // A lock that cannot be removed is evicted once this process has ended.
    }
  }

  const isTaken = (isLastAttempt: boolean): boolean => {
    try {
      fs.renameSync(draft, lock)
      return true
    } catch (error) {
      if (isLastAttempt) throw error
      return false
    }
  }

  try {
    fs.mkdirSync(`${draft}/${self}`, { recursive: true })
    for (let attempt = 1; !isTaken(attempt === attempts); attempt++) evictTheDead(path, lock)
    return release
  } catch (error) {
    release()
    throw error
  }
}
