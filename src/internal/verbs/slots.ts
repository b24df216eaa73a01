import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"

/** A ticket holds a place in the queue. Once `turn` has completed, it holds a slot. */
export interface Ticket {
  readonly turn: Effect.Effect<void>
  /** Gives up the slot, or leaves the queue and interrupts `turn`. Calling it again does nothing. */
  readonly leave: () => void
}

/**
 * Hands out tickets for `count` slots, first come first served. Effect's semaphore is not used because it wakes every
 * waiter on each release, which takes quadratic time in a burst of calls.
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
    const place = free > 0 ? undefined : Deferred.unsafeMake<void>(FiberId.none)
    if (place === undefined) free--
    else waiting.add(place)
    let hasLeft = false
    const leave = (): void => {
      if (hasLeft) return
      hasLeft = true
      if (place !== undefined && waiting.delete(place)) Deferred.unsafeDone(place, Effect.interrupt)
      else passOn()
    }
    return { turn: place === undefined ? Effect.void : Deferred.await(place), leave }
  }
}

/** Makes a mutex. Effects that are passed to the returned function run one after another. */
export const oneAtATime = (): (<A, E, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>) => {
  const takeTicket = makeSlots(1)
  return (self) =>
    Effect.acquireUseRelease(
      Effect.sync(takeTicket),
      ({ turn }) => Effect.zipRight(turn, self),
      ({ leave }) => Effect.sync(leave)
    )
}
