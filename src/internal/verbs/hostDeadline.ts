// A host's own deadline, for a check that may have none, such as that of a `Covenant` service that a user wrote.
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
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

/** Waits for the fiber's result, but no longer than this turn of the event loop. */
const exitInThisTurn = <A, E>(fiber: Fiber.RuntimeFiber<A, E>): Effect.Effect<Exit.Exit<A, E> | undefined> =>
  Effect.async<Exit.Exit<A, E> | undefined>((resume) => {
    const nextTurn = setImmediate(() => resume(Effect.succeed(undefined)))
    fiber.addObserver((exit) => {
      clearImmediate(nextTurn)
      resume(Effect.succeed(exit))
    })
  })

/** Interrupts `self` when the time is up, waits for it to stop, and fails. */
export const withHostDeadline = <A, E, R>(
  self: Effect.Effect<A, E, R>,
  duration: Duration.Duration
): Effect.Effect<A, E | Unjudged, R> =>
  Effect.clockWith((clock) => {
    const deadline: Deadline = {}
    const start = clock.unsafeCurrentTimeMillis()
    const timeLeft = (): number => Duration.toMillis(duration) - Math.max(clock.unsafeCurrentTimeMillis() - start, 0)

    const awaitInTime = (fiber: Fiber.RuntimeFiber<A, E>): Effect.Effect<Exit.Exit<A, E>> => {
      // The timer's own fiber reads the clock, because a test clock may jump before that fiber starts.
      const timeUp = Effect.suspend(() => Effect.sleep(Math.max(timeLeft(), 0)))
      const expiry = Effect.flatMap(timeUp, () => {
        deadline.refusal = timedOut(duration)
        return Fiber.interrupt(fiber)
      })
      return Effect.flatMap(Effect.fork(expiry), (timer) => Effect.ensuring(Fiber.await(fiber), Fiber.interrupt(timer)))
    }

    const started = Effect.fork(Effect.interruptible(Effect.provideService(self, HostDeadline, deadline)))
    return Effect.flatMap(started, (fiber) =>
      exitInThisTurn(fiber).pipe(
        // Most work ends in its first turn, and a timer would cost more than an embedded check.
        Effect.flatMap((exit) => (exit === undefined ? awaitInTime(fiber) : Effect.succeed(exit))),
        Effect.flatMap((exit): Effect.Effect<A, E | Unjudged> =>
          deadline.refusal === undefined ? exit : Effect.fail(deadline.refusal)
        ),
        Effect.interruptible,
        Effect.onError(() => Fiber.interrupt(fiber))
      )
    )
  })

/**
 * If a host's deadline interrupted the check, this gives the refusal that the host will return, so the log can record
 * it.
 */
export const overdueRefusal: Effect.Effect<Unjudged | undefined> = Effect.map(HostDeadline, ({ refusal }) => refusal)
