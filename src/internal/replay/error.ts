import * as Schema from "@effect/schema/Schema"

/**
 * Says why a log cannot be used. For `Broken`, `entry` is the number of the first bad entry, counted from 1. `Mismatch`
 * means that the log is intact, but is not the one that was asked for.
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

/** Returns the system's error message, without the name of the call and the path that Node appends. */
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
