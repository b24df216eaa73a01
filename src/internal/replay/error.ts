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
export const causeOf = (error: unknown): string => {
  // The platform's errors wrap Node's.
  const inner = error instanceof Error && error.cause instanceof Error ? error.cause : error
  return inner instanceof Error ? inner.message.replace(/^(E[A-Z]+: [^,]*), .*/s, "$1") : String(inner)
}

export const failedTo =
  (what: string) =>
  (error: unknown): ReplayLogError =>
    error instanceof ReplayLogError
      ? error
      : new ReplayLogError({ kind: "Io", reason: `cannot ${what}: ${causeOf(error)}` })

export const unwritable: (error: unknown) => ReplayLogError = failedTo("write to the replay log")
