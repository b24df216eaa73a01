import * as Context from "effect/Context"
import * as Effect from "effect/Effect"

interface Lock {
  readonly semaphore: Effect.Semaphore
  users: number
}

// One table for the process, so that two agents on one checkout wait for each other too.
class Locks extends Context.Reference<Locks>()("polydeukes-effect/WriteLocks", {
  defaultValue: () => new Map<string, Lock>()
}) {}

export const withWriteLock = <A, E, R>(self: Effect.Effect<A, E, R>, root: string): Effect.Effect<A, E, R> =>
  Effect.flatMap(Locks, (locks) =>
    Effect.acquireUseRelease(
      Effect.sync(() => {
        const lock = locks.get(root) ?? { semaphore: Effect.unsafeMakeSemaphore(1), users: 0 }
        locks.set(root, lock)
        lock.users++
        return lock
      }),
      (lock) => lock.semaphore.withPermits(1)(self),
      (lock) => Effect.sync(() => --lock.users === 0 && locks.delete(root))
    )
  )

/** A handler that holds the lock may run guarded tools itself, and those must not wait for it. */
export const withOwnLocks = <A, E, R>(handler: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(handler, Locks, new Map())
