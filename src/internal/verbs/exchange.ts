import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Spawner from "../../Spawner.js"
import type { Unjudged } from "../../Verdict.js"
import { timedOut } from "./failures.js"

/** Runs one child to its end, under a deadline that starts after the spawn. */
export const exchange = (
  spawner: Spawner.Service,
  request: Spawner.Request,
  timeout: Duration.Duration | undefined
): Effect.Effect<Spawner.Output, Unjudged> =>
  Effect.scoped(
    Effect.flatMap(spawner.spawn(request), ({ output }) => {
      if (timeout === undefined) return output
      // Left to a race, a quick child would beat a zero deadline about half the time.
      if (Duration.isZero(timeout)) return Effect.fail(timedOut(timeout))
      // The wait has a fiber of its own, so the deadline holds under an uninterruptible caller too.
      return Effect.timeoutFail(Effect.interruptible(output), { duration: timeout, onTimeout: () => timedOut(timeout) })
    })
  )
