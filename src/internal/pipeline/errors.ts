import * as Schema from "@effect/schema/Schema"

/**
 * A mistake in a pipeline, its inputs or its capabilities. It is found before any step runs.
 *
 * @since 0.1.0
 * @category errors
 */
export class InvalidPipeline extends Schema.TaggedError<InvalidPipeline>("polydeukes-effect/InvalidPipeline")(
  "InvalidPipeline",
  { reason: Schema.String }
) {
  override get message(): string {
    return this.reason
  }
}

export const invalid = (reason: string): InvalidPipeline => new InvalidPipeline({ reason })
