import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricKey from "effect/MetricKey"
import * as Option from "effect/Option"
import { Unjudged } from "../Verdict.js"

interface Outcome {
  readonly _tag: string
  readonly kind?: string
}

// From 0.05 ms, an embedded check, to about 50 seconds.
const milliseconds = MetricBoundaries.exponential({ start: 0.05, factor: 2, count: 22 })

const outcomeOf = (exit: Exit.Exit<Outcome, Outcome>): Outcome =>
  Exit.isSuccess(exit) ? exit.value : Option.getOrElse(Cause.failureOption(exit.cause), () => ({ _tag: "Interrupted" }))

export const crashed = (defect: unknown): Unjudged =>
  new Unjudged({
    kind: "Spawn",
    reason: `the engine crashed: ${defect instanceof Error ? defect.message : Cause.pretty(Cause.die(defect))}`
  })

/** Gives a verb its span and its metrics. */
export const observed = (
  name: string,
  verb: string
): (<A extends Outcome, E extends Outcome, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>) => {
  // Tagged keys, unlike tagged metrics, are looked up in the registry only once.
  const duration = Metric.fromMetricKey(
    MetricKey.tagged(MetricKey.histogram("polydeukes_duration_ms", milliseconds), "verb", verb)
  )
  const counters: Record<string, Metric.Metric.Counter<number>> = {}
  const counter = (outcome: string): Metric.Metric.Counter<number> =>
    (counters[outcome] ??= Metric.fromMetricKey(
      MetricKey.counter("polydeukes_outcomes", { incremental: true }).pipe(
        MetricKey.tagged("verb", verb),
        MetricKey.tagged("outcome", outcome)
      )
    ))

  return (self) =>
    Effect.clockWith((clock) => {
      const start = clock.unsafeCurrentTimeNanos()
      return Effect.acquireUseRelease(
        Effect.makeSpan(name, { captureStackTrace: false }),
        (span) => Effect.withParentSpan(self, span),
        (span, exit) => {
          const end = clock.unsafeCurrentTimeNanos()
          const { _tag, kind } = outcomeOf(exit)
          span.attribute("polydeukes.outcome", _tag)
          if (kind !== undefined) span.attribute("polydeukes.kind", kind)
          // A reason or an advisory can quote a file, so the span ends with the tag alone.
          span.end(end, Exit.mapBoth(exit, { onSuccess: () => _tag, onFailure: () => _tag }))
          return Effect.zipRight(Metric.update(counter(_tag), 1), Metric.update(duration, Number(end - start) / 1e6))
        }
      )
    })
}
