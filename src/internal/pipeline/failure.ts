// Turns any error from a capability into the status and message that the log and the report hold.
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Inspectable from "effect/Inspectable"
import * as Predicate from "effect/Predicate"
import type { StepFailure } from "../replay/format.js"

const deepestCause = 5

/** The stack trace is left out, because it would be full of this machine's paths. */
const messageOf = (error: unknown, depth = 0): string => {
  if (typeof error === "string") return error
  if (depth > deepestCause) return "…"
  // `Effect.tryPromise` wraps a rejection in an error that adds no information, so that wrapper is skipped.
  if (Cause.isUnknownException(error)) return messageOf(error.cause, depth + 1)
  if (!Predicate.isError(error)) return Inspectable.toStringUnknown(error, 0)
  const { _tag, cause: _cause, ...fields } = error as Error & { readonly _tag?: unknown }
  const described = Object.entries(fields).map(([key, value]) => ` ${key}=${messageOf(value, depth + 1)}`)
  const own = error.message || `${_tag ?? error.name}${described.join("")}`
  const cause = error.cause === undefined ? "" : messageOf(error.cause, depth + 1)
  return own.includes(cause) ? own : `${own}: ${cause}`
}

const failureOf = (error: unknown): StepFailure => ({
  status: (["Blocked", "Unjudged"] as const).find((tag) => Predicate.isTagged(error, tag)) ?? "Failed",
  error: messageOf(error).trimEnd()
})

/** Converts both errors and defects. An interruption stays an interruption. */
export const asStepFailure = <A, R>(self: Effect.Effect<A, unknown, R>): Effect.Effect<A, StepFailure, R> =>
  Effect.mapError(Effect.catchAllDefect(self, Effect.fail), failureOf)
