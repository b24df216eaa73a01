import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricKey from "effect/MetricKey"

// The buckets range from 0.05 ms, the time of an embedded check, to about 50 seconds.
const milliseconds = MetricBoundaries.exponential({ start: 0.05, factor: 2, count: 22 })

/**
 * Counts and times a verb's outcomes. The tags are put on the keys, because a tagged metric would be looked up again on
 * every update.
 */
export const metersOf = (verb: string): ((outcome: string, elapsedMs: number) => Effect.Effect<void>) => {
  const forVerb = MetricKey.tagged("verb", verb)
  const duration = Metric.fromMetricKey(forVerb(MetricKey.histogram("polydeukes_duration_ms", milliseconds)))
  const outcomes = forVerb(MetricKey.counter("polydeukes_outcomes", { incremental: true }))
  const counters: Record<string, Metric.Metric.Counter<number>> = {}
  return (outcome, elapsedMs) => {
    counters[outcome] ??= Metric.fromMetricKey(MetricKey.tagged(outcomes, "outcome", outcome))
    return Effect.flatMap(Metric.update(counters[outcome], 1), () => Metric.update(duration, elapsedMs))
  }
}
