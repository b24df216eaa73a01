import * as Cause from "effect/Cause"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberRef from "effect/FiberRef"
import * as Metric from "effect/Metric"
import * as MetricBoundaries from "effect/MetricBoundaries"
import * as MetricKey from "effect/MetricKey"
import * as Option from "effect/Option"
import * as Tracer from "effect/Tracer"

interface Outcome {
  readonly _tag: string
  readonly kind?: string
}

// From 0.05 ms, an embedded check, to about 50 seconds.
const milliseconds = MetricBoundaries.exponential({ start: 0.05, factor: 2, count: 22 })

const outcomeOf = (exit: Exit.Exit<Outcome, Outcome>): Outcome =>
  Exit.isSuccess(exit) ? exit.value : Option.getOrElse(Cause.failureOption(exit.cause), () => ({ _tag: "Interrupted" }))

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

  // `withSpan` and two metric aspects, fused: apart they would cost as much as an embedded judgment.
  return (self) =>
    Effect.uninterruptibleMask((restore) =>
      Effect.flatMap(Effect.makeSpan(name, { captureStackTrace: false }), (span) =>
        Effect.withFiberRuntime((fiber) => {
          const { currentContext: context } = fiber
          const clock = Context.get(fiber.currentDefaultServices, Clock.Clock)
          const start = clock.unsafeCurrentTimeNanos()
          const finish = (exit: Exit.Exit<Outcome, Outcome>) => {
            const end = clock.unsafeCurrentTimeNanos()
            const { _tag, kind } = outcomeOf(exit)
            span.attribute("polydeukes.outcome", _tag)
            if (kind !== undefined) span.attribute("polydeukes.kind", kind)
            // Without timing a span starts at 0, and a real end would make it decades long.
            const endTime = fiber.getFiberRef(FiberRef.currentTracerTimingEnabled) ? end : 0n
            // A reason or an advisory can quote a file, so the span ends with the tag alone.
            span.end(endTime, Exit.mapBoth(exit, { onSuccess: () => _tag, onFailure: () => _tag }))
            const labels = fiber.getFiberRef(FiberRef.currentMetricLabels)
            counter(_tag).unsafeUpdate(1, labels)
            duration.unsafeUpdate(Number(end - start) / 1e6, labels)
            return FiberRef.set(FiberRef.currentContext, context)
          }
          return Effect.flatMap(
            FiberRef.set(FiberRef.currentContext, Context.add(context, Tracer.ParentSpan, span)),
            () => Effect.flatMap(Effect.exit(restore(self)), (exit) => Effect.flatMap(finish(exit), () => exit))
          )
        })
      )
    )
}
