import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Unjudged } from "../../Verdict.js"

/** Each call's turn, in order of arrival. The first holds the lock. */
type Queue = Array<Deferred.Deferred<void>>

// One table for the process, so that two agents on one checkout wait for each other too.
class Locks extends Context.Reference<Locks>()("polydeukes-effect/WriteLocks", {
  defaultValue: () => new Map<string, Queue>()
}) {}

// The holder may be waiting for this very call, through a lock of the host's. A queue that moves is never given up.
const awaitTurn = (queue: Queue, turn: Deferred.Deferred<void>, patience: Duration.Duration) =>
  Effect.gen(function* () {
    while (queue[0] !== turn) {
      const holder = queue[0]
      const came = yield* Effect.timeoutOption(Effect.interruptible(turn), patience)
      if (Option.isNone(came) && queue[0] === holder) {
        const reason = `another call has held up changes to the project's files for over ${Duration.format(patience)}`
        return yield* new Unjudged({ kind: "Timeout", reason })
      }
    }
  })

export const withWriteLock = <A, E, R>(
  self: Effect.Effect<A, E, R>,
  root: string,
  patience: Duration.Duration
): Effect.Effect<A, E | Unjudged, R> =>
  Effect.flatMap(Locks, (locks) =>
    Effect.acquireUseRelease(
      Effect.map(Deferred.make<void>(), (turn) => {
        const queue = locks.get(root) ?? []
        locks.set(root, queue)
        queue.push(turn)
        return { queue, turn }
      }),
      ({ queue, turn }) => Effect.zipRight(awaitTurn(queue, turn, patience), self),
      ({ queue, turn }) => {
        queue.splice(queue.indexOf(turn), 1)
        if (queue[0] !== undefined) return Deferred.succeed(queue[0], undefined)
        locks.delete(root)
        return Effect.void
      }
    )
  )

/** A handler that holds the lock may run guarded tools itself, and those must not wait for it. */
export const withOwnLocks = <A, E, R>(handler: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(handler, Locks, new Map())
