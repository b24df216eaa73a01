import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"

/** A place in the queue, and then a slot. */
export interface Ticket {
  readonly turn: Effect.Effect<void>
  /** To be called once, whether the turn has come or not. */
  readonly leave: () => void
}

/**
 * Hands out tickets for `count` slots, first come first served. Effect's semaphore wakes every waiter on each release,
 * which is quadratic in a burst of calls.
 */
export const makeSlots = (count: number): (() => Ticket) => {
  const waiting = new Set<Deferred.Deferred<void>>()
  let free = count

  const passOn = (): void => {
    const [next] = waiting
    if (next === undefined) return void free++
    waiting.delete(next)
    Deferred.unsafeDone(next, Effect.void)
  }

  return () => {
    if (free > 0) {
      free--
      return { turn: Effect.void, leave: passOn }
    }
    const turn = Deferred.unsafeMake<void>(FiberId.none)
    waiting.add(turn)
    return { turn, leave: () => waiting.delete(turn) || passOn() }
  }
}

/** A mutex: effects that pass through the returned function run one after another. */
export const oneAtATime = (): (<A, E, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>) => {
  const takeTicket = makeSlots(1)
  return (self) =>
    Effect.acquireUseRelease(
      Effect.sync(takeTicket),
      ({ turn }) => Effect.zipRight(turn, self),
      ({ leave }) => Effect.sync(leave)
    )
}
