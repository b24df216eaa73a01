// A host's own deadline, for a check that may have none, such as that of a `Covenant` service that a user wrote.
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type { Unjudged } from "../../Verdict.js"
import { timedOut } from "./failures.js"

interface Deadline {
  refusal?: Unjudged
}

class HostDeadline extends Context.Reference<HostDeadline>()("polydeukes-effect/HostDeadline", {
  defaultValue: (): Deadline => ({})
}) {}

/** Interrupts `self` when the time is up, waits for it to stop, and fails. */
export const withHostDeadline = <A, E, R>(
  self: Effect.Effect<A, E, R>,
  duration: Duration.Duration
): Effect.Effect<A, E | Unjudged, R> =>
  Effect.gen(function* () {
    const deadline: Deadline = {}
    let hasEnded = false
    const work = Effect.ensuring(
      Effect.interruptible(Effect.provideService(self, HostDeadline, deadline)),
      Effect.sync(() => (hasEnded = true))
    )
    const fiber = yield* Effect.fork(work)
    const expiry = Effect.flatMap(Effect.sleep(duration), () => {
      deadline.refusal = timedOut(duration)
      return Effect.fail(deadline.refusal)
    })
    // An embedded check ends in its first turn, and a race with a timer would cost more than the check.
    const result = Effect.flatMap(Effect.yieldNow(), () =>
      hasEnded ? Fiber.join(fiber) : Effect.raceFirst(Fiber.join(fiber), expiry)
    )
    return yield* Effect.ensuring(Effect.interruptible(result), Fiber.interrupt(fiber))
  })

/** For a log whose check was interrupted: the refusal that the host is about to give, if its deadline is the cause. */
export const overdueRefusal: Effect.Effect<Unjudged | undefined> = Effect.map(HostDeadline, ({ refusal }) => refusal)
