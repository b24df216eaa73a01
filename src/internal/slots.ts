import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import type * as Scope from "effect/Scope"

/**
 * An effect that waits, first come first served, for one of `count` slots and holds it until the scope closes.
 * Effect's semaphore wakes every waiter on each release, which is quadratic in a burst of calls.
 */
export const makeSlots = (count: number): Effect.Effect<void, never, Scope.Scope> => {
  const waiting = new Set<Deferred.Deferred<void>>()
  let free = count

  const join = Effect.sync(() => {
    if (free > 0) return void free--
    const turn = Deferred.unsafeMake<void>(FiberId.none)
    waiting.add(turn)
    return turn
  })
  const leave = (turn: Deferred.Deferred<void> | undefined): Effect.Effect<void> =>
    Effect.sync(() => {
      if (turn !== undefined && waiting.delete(turn)) return
      const [next] = waiting
      if (next === undefined) return void free++
      waiting.delete(next)
      Deferred.unsafeDone(next, Effect.void)
    })

  return Effect.flatMap(Effect.acquireRelease(join, leave), (turn) => turn ?? Effect.void)
}
