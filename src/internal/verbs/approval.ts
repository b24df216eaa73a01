// Lets a person say yes to one Blocked call.
import * as Effect from "effect/Effect"
import type { Blocked, Unjudged } from "../../Verdict.js"

/**
 * Asks a person about one Blocked call. Only `true` is a yes, and a failure is a no.
 *
 * @since 0.1.0
 * @category models
 */
export type Approve<Call, R = never> = (verdict: Blocked, call: Call) => Effect.Effect<boolean, unknown, R>

// Kept beside the verdict and not in a service, so that it reaches the log through any layer that wraps the log.
const recorders = new WeakMap<Blocked, Effect.Effect<void, Unjudged>>()

/** For a log: what to run if a person approves this very verdict. */
export const whenApproved = (verdict: Blocked, record: Effect.Effect<void, Unjudged>): void =>
  void recorders.set(verdict, record)

/** Run it before acting on a yes. An approval that cannot be logged permits nothing. */
export const recordApproval = (verdict: Blocked): Effect.Effect<void, Unjudged> => recorders.get(verdict) ?? Effect.void

/** Only a broken rule is put to a person: with a fault, nobody knows what the rules would have said. */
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
