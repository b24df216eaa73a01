// A lock in a home. Fibers queue for it in the workspace. Between processes it is a folder with one file, whose name is
// `free` or says who holds the lock. Taking it is a rename of that file, which only one process can make.
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs"
import { Unjudged } from "../../../Verdict.js"
import { errorCode } from "../../core/fault.js"
import { onStore } from "../service/attempt.js"
import { newOwner, ownerState, readOwner } from "../service/owner.js"
import { Workspace } from "../service/workspace.js"
import { discard, makeFolderIn, namesIn } from "./home.js"

export interface Lock {
  /** Waits until another fiber or process wants the lock. */
  readonly wanted: Effect.Effect<void>
}

const free = "free"

const isHeld = (lock: string, token: string): boolean => {
  const state = token === free || readOwner(token) === undefined ? "ended" : ownerState(token)
  if (state !== "elsewhere") return state === "running"
  throw new Unjudged({ kind: "Spawn", reason: `another host holds ${lock}; remove it if that host has finished` })
}

/** The process that holds a lock. */
export const holderOf = (home: string, name: string): number | undefined => {
  const lock = `${home}/locks/${name}`
  return namesIn(lock).flatMap((token) => (isHeld(lock, token) ? readOwner(token)!.pid : []))[0]
}

/** A rename of a folder succeeds only onto nothing or an empty folder, so a lock never gets a second file. */
const createHeld = (lock: string, owner: string): void => {
  const draft = `${lock}.${process.pid}`
  try {
    mkdirSync(draft, { recursive: true, mode: 0o700 })
    writeFileSync(`${draft}/${owner}`, "", { mode: 0o600 })
    renameSync(draft, lock)
  } finally {
    discard(draft)
  }
}

const tryToTake = (home: string, name: string, owner: string): boolean => {
  const lock = `${makeFolderIn(home, "locks")}/${name}`
  const [token] = namesIn(lock)
  if (token !== undefined && isHeld(lock, token)) {
    writeFileSync(`${lock}.wanted`, "", { mode: 0o600 })
    return false
  }
  try {
    if (token === undefined) createHeld(lock, owner)
    else renameSync(`${lock}/${token}`, `${lock}/${owner}`)
    return true
  } catch (error) {
    // Another process was quicker.
    if (["ENOENT", "ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) return false
    throw error
  }
}

const release = (lock: string, owner: string): void => {
  try {
    discard(`${lock}.wanted`)
    renameSync(`${lock}/${owner}`, `${lock}/${free}`)
  } catch {
    // The action has deleted the store. A lock that stays is taken over once this process has ended.
  }
}

const pollInterval = "15 millis"

/** Holds the lock until the scope closes. The wait has no end, and can be interrupted. */
export const takeLock = (home: string, name: string): Effect.Effect<Lock, Unjudged, Scope.Scope> =>
  Effect.gen(function* () {
    const [lock, owner] = [`${home}/locks/${name}`, newOwner("lock")]
    const place = yield* (yield* Workspace).queueFor(lock)
    yield* place.turn
    const take = Effect.acquireRelease(
      onStore(() => tryToTake(home, name, owner)),
      (isTaken) => Effect.sync(() => isTaken && release(lock, owner))
    )
    while (!(yield* take)) yield* Effect.sleep(pollInterval)

    const wantedElsewhere = Effect.gen(function* () {
      while (!existsSync(`${lock}.wanted`)) yield* Effect.sleep("100 millis")
    })
    return { wanted: Effect.raceFirst(Effect.interruptible(place.wanted), Effect.interruptible(wantedElsewhere)) }
  })

/** Runs `work` as the only one that scans or rewrites this root. Nothing holds this lock while an action runs. */
export const withStoreLock = <A, E, R>(home: string, work: Effect.Effect<A, E, R>): Effect.Effect<A, E | Unjudged, R> =>
  Effect.scopedWith((scope) => Effect.zipRight(Scope.extend(takeLock(home, "store"), scope), work))
