// Lets a person approve one Blocked call.
import * as Effect from "effect/Effect"
import type { Blocked } from "../../Verdict.js"

/**
 * Asks a person about one Blocked call. Only `true` approves the call. If the effect fails, the call stays Blocked.
 *
 * @since 0.1.0
 * @category models
 */
export type Approve<Call, R = never> = (verdict: Blocked, call: Call) => Effect.Effect<boolean, unknown, R>

/** Asks a person only if a rule was broken. After a fault, nobody knows what the rules would have said. */
export const isApproved = <Call, R>(
  approve: Approve<Call, R> | undefined,
  verdict: Blocked,
  call: Call
): Effect.Effect<boolean, never, R> =>
  approve === undefined || verdict.fault !== undefined
    ? Effect.succeed(false)
    : Effect.matchCauseEffect(
        Effect.suspend(() => approve(verdict, call)),
        {
          onSuccess: (answer) => Effect.succeed(answer === true),
          onFailure: (cause) => Effect.as(Effect.logWarning("approve failed, which counts as a no", cause), false)
        }
      )
