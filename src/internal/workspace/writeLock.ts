// Makes the changes to one project's files take turns, so that each is judged on the text that it replaces.
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../Verdict.js"
import { enterRoot } from "../verbs/root.js"
import { makeSlots, type Ticket } from "../verbs/slots.js"

interface Lock {
  readonly takeTicket: () => Ticket
  /** The calls that hold the lock or wait for it. */
  users: number
  /** How many calls have had their turn, which tells a queue that moves from one that is stuck. */
  turns: number
}

// One table for the process, so that two agents on one checkout wait for each other too.
class Locks extends Context.Reference<Locks>()("polydeukes-effect/WriteLocks", {
  defaultValue: () => new Map<string, Lock>()
}) {}

// Two spellings of one folder share a lock. A root that cannot be entered is refused later, by the check.
const keyOf = (root: string): string => {
  const real = enterRoot(root)
  return typeof real === "string" ? real : root
}

// The holder may itself be waiting for this call, through a lock of the host's, so the wait needs an end.
const failWhenStuck = Effect.fnUntraced(function* (lock: Lock, patience: Duration.Duration) {
  let turns: number
  do {
    turns = lock.turns
    yield* Effect.sleep(patience)
  } while (lock.turns !== turns)
  const reason = `another call has held up changes to the project's files for over ${Duration.format(patience)}`
  return yield* Effect.fail(new Unjudged({ kind: "Timeout", reason }))
})

/** Runs `self` alone among the holders of this root's lock. It gives up behind a holder that outlasts `patience`. */
export const withWriteLock = <A, E, R>(
  self: Effect.Effect<A, E, R>,
  root: string,
  patience: Duration.Duration
): Effect.Effect<A, E | Unjudged, R> =>
  Effect.flatMap(Locks, (locks) => {
    const key = keyOf(root)
    const join = () => {
      const lock = locks.get(key) ?? { takeTicket: makeSlots(1), users: 0, turns: 0 }
      locks.set(key, lock)
      lock.users++
      return { lock, ticket: lock.takeTicket(), mustWait: lock.users > 1 }
    }
    return Effect.acquireUseRelease(
      Effect.sync(join),
      ({ lock, mustWait, ticket }) => {
        const turn = mustWait
          ? Effect.raceFirst(Effect.interruptible(ticket.turn), Effect.interruptible(failWhenStuck(lock, patience)))
          : Effect.void
        return Effect.flatMap(turn, () => {
          lock.turns++
          return self
        })
      },
      ({ lock, ticket }) =>
        Effect.sync(() => {
          ticket.leave()
          if (--lock.users === 0) locks.delete(key)
        })
    )
  })

/** A handler that holds the lock may run guarded tools itself, and those must not wait for it. */
export const withOwnLocks = <A, E, R>(handler: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(handler, Locks, new Map())
