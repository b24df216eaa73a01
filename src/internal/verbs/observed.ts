import * as Effect from "effect/Effect"
import { metersOf } from "./meters.js"

interface TaggedOutcome {
  readonly _tag: string
  readonly kind?: string
}

/** Wraps a verb in a span, and records its metrics. */
export const observed = (
  name: string,
  verb: string
): (<A extends TaggedOutcome, E extends TaggedOutcome, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>) => {
  const record = metersOf(verb)
  return <A extends TaggedOutcome, E extends TaggedOutcome, R>(self: Effect.Effect<A, E, R>) =>
    Effect.clockWith((clock) => {
      const start = clock.unsafeCurrentTimeNanos()
      let outcome: TaggedOutcome = { _tag: "Interrupted" }
      // A reason or an advisory can quote a file, so the span is shown only the outcome's tag.
      const tagOf = (each: TaggedOutcome): string => (outcome = each)._tag
      const tagged = Effect.mapBoth(self, { onSuccess: tagOf, onFailure: tagOf })
      const spanned = Effect.useSpan(name, { captureStackTrace: false }, (span) =>
        Effect.onExit(Effect.withParentSpan(tagged, span), () => {
          span.attribute("polydeukes.outcome", outcome._tag)
          if (outcome.kind !== undefined) span.attribute("polydeukes.kind", outcome.kind)
          return record(outcome._tag, Number(clock.unsafeCurrentTimeNanos() - start) / 1e6)
        })
      )
      return Effect.mapBoth(spanned, { onSuccess: () => outcome as A, onFailure: () => outcome as E })
    })
}
