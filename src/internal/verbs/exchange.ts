import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Spawner from "../../Spawner.js"
import type { Unjudged } from "../../Verdict.js"
import { timedOut } from "./failures.js"

/** Runs one child process to its end. The deadline starts after the child has been spawned. */
export const exchange = (
  spawner: Spawner.Service,
  request: Spawner.Request,
  timeout: Duration.Duration | undefined
): Effect.Effect<Spawner.Output, Unjudged> =>
  Effect.scoped(
    Effect.flatMap(spawner.spawn(request), ({ output }) => {
      if (timeout === undefined) return output
      // A zero deadline fails at once. In a race with the timer, a quick child would win about half the time.
      if (Duration.isZero(timeout)) return Effect.fail(timedOut(timeout))
      // The wait runs in its own interruptible fiber, so the deadline holds even if the caller is uninterruptible.
      return Effect.timeoutFail(Effect.interruptible(output), { duration: timeout, onTimeout: () => timedOut(timeout) })
    })
  )
