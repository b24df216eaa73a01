// A host's own deadline, for a check that may have none, such as that of a `Covenant` service that a user wrote.
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { clearImmediate, setImmediate } from "node:timers"
import type { Unjudged } from "../../Verdict.js"
import { timedOut } from "./failures.js"

interface Deadline {
  refusal?: Unjudged
}

class HostDeadline extends Context.Reference<HostDeadline>()("polydeukes-effect/HostDeadline", {
  defaultValue: (): Deadline => ({})
}) {}

/** Waits for the fiber, but no longer than this turn of the event loop. */
const endsInThisTurn = (fiber: Fiber.RuntimeFiber<unknown, unknown>): Effect.Effect<boolean> =>
  Effect.async<boolean>((resume) => {
    const nextTurn = setImmediate(() => resume(Effect.succeed(false)))
    fiber.addObserver(() => {
      clearImmediate(nextTurn)
      resume(Effect.succeed(true))
    })
  })

/** Interrupts `self` when the time is up, waits for it to stop, and fails. */
export const withHostDeadline = <A, E, R>(
  self: Effect.Effect<A, E, R>,
  duration: Duration.Duration
): Effect.Effect<A, E | Unjudged, R> =>
  Effect.gen(function* () {
    const deadline: Deadline = {}
    const start = yield* Clock.currentTimeMillis
    const fiber = yield* Effect.fork(Effect.interruptible(Effect.provideService(self, HostDeadline, deadline)))
    const expiry = Effect.gen(function* () {
      const elapsed = Math.max((yield* Clock.currentTimeMillis) - start, 0)
      yield* Effect.sleep(Math.max(Duration.toMillis(duration) - elapsed, 0))
      deadline.refusal = timedOut(duration)
      yield* Fiber.interrupt(fiber)
    })
    const result = Effect.gen(function* () {
      // Most work ends in its first turn, and a timer would cost more than an embedded check.
      if (!(yield* endsInThisTurn(fiber))) {
        const timer = yield* Effect.fork(expiry)
        yield* Effect.ensuring(Fiber.await(fiber), Fiber.interrupt(timer))
      }
      return yield* deadline.refusal === undefined ? Fiber.join(fiber) : Effect.fail(deadline.refusal)
    })
    return yield* Effect.onError(Effect.interruptible(result), () => Fiber.interrupt(fiber))
  })

/**
 * If a host's deadline interrupted the check, this gives the refusal that the host will return, so the log can record
 * it.
 */
export const overdueRefusal: Effect.Effect<Unjudged | undefined> = Effect.map(HostDeadline, ({ refusal }) => refusal)
