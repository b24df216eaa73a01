// A host's own deadline, for work that may have none: a mapping, or a `Covenant` service that a user wrote.
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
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
  Effect.suspend(() => {
    const deadline: Deadline = {}
    const expiry = Effect.flatMap(Effect.sleep(duration), () => {
      deadline.refusal = timedOut(duration)
      return Effect.fail(deadline.refusal)
    })
    const work = Effect.provideService(self, HostDeadline, deadline)
    return Effect.raceFirst(Effect.interruptible(work), Effect.interruptible(expiry))
  })

/** For a log whose check was interrupted: the refusal that the host is about to give, if its deadline is the cause. */
export const overdueRefusal: Effect.Effect<Unjudged | undefined> = Effect.map(HostDeadline, ({ refusal }) => refusal)
