/**
 * The outcomes of a check and of a search. All of them are schemas, so they can be stored and sent.
 *
 * @example
 * ```ts
 * import { Verdict } from "polydeukes-effect"
 *
 * export const offendingLines = (error: unknown): Array<string> =>
 *   Verdict.isBlocked(error) ? error.findings.map(({ path, line, rule }) => `${path}:${line} ${rule}`) : []
 * ```
 *
 * @since 0.1.0
 */
import * as Schema from "@effect/schema/Schema"
import { judgeFaults, kinds } from "./internal/core/outcome.js"

/**
 * Says why a check or a search gave no answer.
 *
 * @since 0.1.0
 * @category schemas
 */
export const Kind = Schema.Literal(...kinds)

/**
 * @since 0.1.0
 * @category models
 */
export type Kind = typeof Kind.Type

/**
 * One thing that broke a rule. `path` is relative to the root, and `line` counts from 1 in the file's new text.
 * Findings describe a verdict and never decide one.
 *
 * @since 0.1.0
 * @category schemas
 */
export const Finding = Schema.Struct({
  rule: Schema.String,
  level: Schema.Literal("block", "advise"),
  message: Schema.String,
  path: Schema.optional(Schema.String),
  line: Schema.optional(Schema.Number),
  why: Schema.optional(Schema.String)
}).annotations({ identifier: "Finding" })

/**
 * @since 0.1.0
 * @category models
 */
export type Finding = typeof Finding.Type

const findings = Schema.optionalWith(Schema.Array(Finding), { default: () => [] })

/**
 * The only outcome that permits an action. `advisories` holds any advice from the judge, or is `""`.
 *
 * @since 0.1.0
 * @category verdicts
 */
export class Upheld extends Schema.TaggedClass<Upheld>("polydeukes-effect/Upheld")("Upheld", {
  advisories: Schema.String,
  findings
}) {}

/**
 * The judge refused. If a rule blocked, `fault` is absent, even if the rule blocked because it could not read its
 * input. Otherwise `fault` says why no rule was applied: there is no config, the config does not load, `pdks` refused
 * its arguments, or judging failed.
 *
 * @since 0.1.0
 * @category verdicts
 */
export class Blocked extends Schema.TaggedError<Blocked>("polydeukes-effect/Blocked")("Blocked", {
  reason: Schema.String,
  findings,
  fault: Schema.optional(Schema.Literal(...judgeFaults))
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

/**
 * @since 0.1.0
 * @category guards
 */
export const isUpheld = (value: unknown): value is Upheld => value instanceof Upheld

/**
 * @since 0.1.0
 * @category guards
 */
export const isBlocked = (value: unknown): value is Blocked => value instanceof Blocked

/**
 * @since 0.1.0
 * @category guards
 */
export const isUnjudged = (value: unknown): value is Unjudged => value instanceof Unjudged

/**
 * @since 0.1.0
 * @category guards
 */
export const isFound = (value: unknown): value is Found => value instanceof Found

/**
 * @since 0.1.0
 * @category guards
 */
export const isEmpty = (value: unknown): value is Empty => value instanceof Empty

/**
 * @since 0.1.0
 * @category guards
 */
export const isUnavailable = (value: unknown): value is Unavailable => value instanceof Unavailable
