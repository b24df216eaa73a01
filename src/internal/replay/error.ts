import type { PlatformError } from "@effect/platform/Error"
import * as Schema from "@effect/schema/Schema"

/**
 * Why a log cannot be used. For `Broken`, `entry` is the first bad entry, counted from 1. `Mismatch` is a sound log
 * that is not the one asked for.
 *
 * @since 0.1.0
 * @category errors
 */
export class ReplayLogError extends Schema.TaggedError<ReplayLogError>("polydeukes-effect/ReplayLogError")(
  "ReplayLogError",
  {
    kind: Schema.Literal("Io", "Locked", "NotALog", "Version", "Broken", "Mismatch"),
    reason: Schema.String,
    entry: Schema.optional(Schema.Number)
  }
) {
  override get message(): string {
    return this.reason
  }
}

/** The system's words, less the call and the path that Node ends them with. */
export const causeOf = (error: PlatformError): string => (error.description ?? error.message).replace(/, \w+ '.*/s, "")

export const failedTo =
  (what: string) =>
  (error: PlatformError | ReplayLogError): ReplayLogError =>
    error._tag === "ReplayLogError"
      ? error
      : new ReplayLogError({ kind: "Io", reason: `cannot ${what}: ${causeOf(error)}` })
