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
export const rootKey = (root: string): string => {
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

/** A place in the queue for one root's lock. */
export interface Place {
  /** Waits for the lock, and gives up behind a holder that outlasts the patience. */
  readonly turn: Effect.Effect<void, Unjudged>
  /** Lets go of the lock, or of the place. Only the first call counts. */
  readonly leave: () => void
}

const join = (locks: Map<string, Lock>, key: string, patience: Duration.Duration): Place => {
  const lock = locks.get(key) ?? { takeTicket: makeSlots(1), users: 0, turns: 0 }
  locks.set(key, lock)
  const ticket = lock.takeTicket()
  const wait =
    lock.users++ === 0
      ? Effect.void
      : Effect.raceFirst(Effect.interruptible(ticket.turn), Effect.interruptible(failWhenStuck(lock, patience)))
  let hasLeft = false
  return {
    turn: Effect.map(wait, () => void lock.turns++),
    leave: () => {
      if (hasLeft) return
      hasLeft = true
      if (--lock.users === 0) locks.delete(key)
      ticket.leave()
    }
  }
}

/** Gives `use` a place, which it may leave early, and which is left when it ends. */
export const queueForWriteLock = <A, E, R>(
  root: string,
  patience: Duration.Duration,
  use: (place: Place) => Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(
    Effect.map(Locks, (locks) => join(locks, rootKey(root), patience)),
    use,
    ({ leave }) => Effect.sync(leave)
  )

/** A handler that holds the lock may run guarded tools itself, and those must not wait for it. */
export const withOwnLocks = <A, E, R>(handler: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(handler, Locks, new Map())
