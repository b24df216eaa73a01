// Effect 3 builds a metric from a key, which has a name and tags. In this adapter, the key is the metric itself.
import { dual } from "effect/Function"
import * as Metric from "effect/Metric"

export { counter, exponentialBoundaries as exponential } from "effect/Metric"

export const histogram = (name: string, boundaries: ReadonlyArray<number>): Metric.Histogram<number> =>
  Metric.histogram(name, { boundaries })

export const tagged: {
  (key: string, value: string): <I, S>(self: Metric.Metric<I, S>) => Metric.Metric<I, S>
  <I, S>(self: Metric.Metric<I, S>, key: string, value: string): Metric.Metric<I, S>
} = dual(3, <I, S>(self: Metric.Metric<I, S>, key: string, value: string) =>
  Metric.withAttributes(self, { [key]: value })
)
