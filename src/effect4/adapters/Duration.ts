import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"

const units = ["weeks", "days", "hours", "minutes", "seconds", "milliseconds", "microseconds", "nanoseconds"]

// Effect 4 reads an unknown key, or an amount that is not a number, as zero.
const isMisread = (input: unknown): boolean => {
  if (!Predicate.isObject(input) || Duration.isDuration(input)) return false
  const amounts = Object.entries(input).filter(([, amount]) => amount !== undefined)
  const isAmount = ([unit, amount]: [string, unknown]) => units.includes(unit) && Number.isFinite(amount)
  return amounts.length === 0 || !amounts.every(isAmount)
}

export const decodeUnknown = (input: unknown): Option.Option<Duration.Duration> =>
  isMisread(input)
    ? Option.none()
    : Option.filter(Duration.fromInput(input as Duration.Input), (duration) => !Duration.isNegative(duration))
