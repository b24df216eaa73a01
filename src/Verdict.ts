/**
 * The outcomes of a check and of a search. All of them are schemas, so they can be stored and sent.
 *
 * @since 0.1.0
 */
import * as Schema from "@effect/schema/Schema"

/**
 * Why there is no answer.
 *
 * @since 0.1.0
 * @category schemas
 */
export const Kind = Schema.Literal(
  "InvalidInput",
  "NotFound",
  "Spawn",
  "Timeout",
  "Signal",
  "Status",
  "InvalidOutput",
  "TooLarge"
)

/**
 * @since 0.1.0
 * @category models
 */
export type Kind = typeof Kind.Type

/**
 * The only outcome that permits. `advisories` is what the judge had to say all the same, or `""`.
 *
 * @since 0.1.0
 * @category verdicts
 */
export class Upheld extends Schema.TaggedClass<Upheld>("polydeukes-effect/Upheld")("Upheld", {
  advisories: Schema.String
}) {}

/**
 * The judge refused.
 *
 * @since 0.1.0
 * @category verdicts
 */
export class Blocked extends Schema.TaggedError<Blocked>("polydeukes-effect/Blocked")("Blocked", {
  reason: Schema.String
}) {
  override get message(): string {
    return this.reason
  }
}

/**
 * No judgment was reached, so nothing is permitted.
 *
 * @since 0.1.0
 * @category verdicts
 */
export class Unjudged extends Schema.TaggedError<Unjudged>("polydeukes-effect/Unjudged")("Unjudged", {
  kind: Kind,
  reason: Schema.String
}) {
  override get message(): string {
    return this.reason
  }
}

/**
 * @since 0.1.0
 * @category verdicts
 */
export const Verdict = Schema.Union(Upheld, Blocked, Unjudged)

/**
 * @since 0.1.0
 * @category verdicts
 */
export type Verdict = typeof Verdict.Type

/**
 * One section of the project's memory. Fields that a later engine adds are kept.
 *
 * @since 0.1.0
 * @category search
 */
export const Hit = Schema.Struct(
  {
    id: Schema.String,
    conceptId: Schema.String,
    docTitle: Schema.String,
    sectionTitle: Schema.String,
    status: Schema.String,
    trust: Schema.Literal("human-reviewed", "machine-verified", "unverified"),
    stale: Schema.Boolean,
    matchPath: Schema.Literal("and", "or", "like"),
    supersededBy: Schema.Array(Schema.String)
  },
  Schema.Record({ key: Schema.String, value: Schema.Unknown })
).annotations({ identifier: "Hit" })

/**
 * @since 0.1.0
 * @category search
 */
export type Hit = typeof Hit.Type

/**
 * The hits, best first. A hit permits nothing.
 *
 * @since 0.1.0
 * @category search
 */
export class Found extends Schema.TaggedClass<Found>("polydeukes-effect/Found")("Found", {
  hits: Schema.NonEmptyArray(Hit)
}) {}

/**
 * The search ran and nothing matched.
 *
 * @since 0.1.0
 * @category search
 */
export class Empty extends Schema.TaggedClass<Empty>("polydeukes-effect/Empty")("Empty", {}) {}

/**
 * The search did not run, or its answer could not be read.
 *
 * @since 0.1.0
 * @category search
 */
export class Unavailable extends Schema.TaggedError<Unavailable>("polydeukes-effect/Unavailable")("Unavailable", {
  kind: Kind,
  reason: Schema.String
}) {
  override get message(): string {
    return this.reason
  }
}

/**
 * @since 0.1.0
 * @category search
 */
export const SearchResult = Schema.Union(Found, Empty, Unavailable)

/**
 * @since 0.1.0
 * @category search
 */
export type SearchResult = typeof SearchResult.Type
