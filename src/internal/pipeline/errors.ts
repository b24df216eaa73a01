import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import { attempt, Fault } from "../core/fault.js"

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

/** Runs `work`, and turns a `Fault` that it throws into an `InvalidPipeline`. */
export const orInvalid = <A>(work: () => A): Effect.Effect<A, InvalidPipeline> =>
  Effect.suspend(() => {
    const result = attempt(work)
    return result instanceof Fault ? Effect.fail(invalid(result.message)) : Effect.succeed(result)
  })
