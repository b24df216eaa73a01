// Everything that a verb refuses before an engine sees it.
import * as ParseResult from "@effect/schema/ParseResult"
import * as Schema from "@effect/schema/Schema"
import * as Duration from "effect/Duration"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import { CovenantInput } from "../../CovenantInput.js"
import { Unjudged } from "../../Verdict.js"
import { describeIssue } from "./issues.js"
import { copyJson, sizeOf, tooLarge } from "./jsonSafety.js"
import { maxBytes } from "../core/limits.js"

/**
 * A check that has passed validation, as a `Covenant` service receives it.
 *
 * @since 0.1.0
 * @category models
 */
export type CheckRequest = CheckSettings & Subject

type Subject = { readonly input: CovenantInput } | { readonly diff: string | Uint8Array }

interface CheckSettings {
  readonly repoRoot: string
  readonly enforce: "block" | "advise"
  readonly configLayer?: string | undefined
  readonly telemetryPath?: string | undefined
  readonly executable?: string | undefined
  readonly timeout?: Duration.Duration | undefined
}

/**
 * A search that has passed validation, as a `Memory` service receives it.
 *
 * @since 0.1.0
 * @category models
 */
export interface SearchRequest {
  readonly root: string
  readonly query: string
  readonly limit?: number | undefined
  readonly executable?: string | undefined
  readonly timeout?: Duration.Duration | undefined
}

type Checked<A> = Either.Either<A, Unjudged>

const invalid = (reason: string): Checked<never> => Either.left(new Unjudged({ kind: "InvalidInput", reason }))

export type Parser<A> = (value: unknown) => Checked<A>

export const parser = <A, I>(
  root: string,
  schema: Schema.Schema<A, I>,
  onExcessProperty: "error" | "ignore"
): Parser<A> => {
  const parse = ParseResult.decodeUnknownEither(schema, { onExcessProperty })
  return (value) => Either.orElse(parse(value), (issue) => invalid(describeIssue(root, issue)))
}

// The system would cut an argument at a NUL, and replace a lone surrogate.
const Argument = Schema.String.pipe(
  Schema.filter((text) => (!text.includes("\0") && text.isWellFormed()) || "must hold no NUL and no lone surrogate")
)

export const FilePath: Schema.Schema<string> = Argument.pipe(
  Schema.filter((path) => path !== "" || "must not be empty")
)

const Limit = Schema.Number.pipe(
  Schema.filter((limit) => (Number.isSafeInteger(limit) && limit > 0) || "must be a positive whole number")
)

const parseCheckOptions = parser(
  "options",
  Schema.Struct({
    repoRoot: FilePath,
    enforce: Schema.optional(Schema.Literal("block", "advise")),
    configLayer: Schema.optional(FilePath),
    telemetryPath: Schema.optional(FilePath),
    executable: Schema.optional(FilePath)
  }),
  "ignore"
)

const parseSearchOptions = parser(
  "options",
  Schema.Struct({
    root: FilePath,
    query: Argument,
    limit: Schema.optional(Limit),
    executable: Schema.optional(FilePath)
  }),
  "ignore"
)

const parseInput = parser("input", CovenantInput, "error")

/** For callers that resolve the root before a verb sees it: an unset variable must not become the working directory. */
export const parseRoot: Parser<string> = parser("options.repoRoot", FilePath, "ignore")

export const parseTimeout = (timeout: unknown): Checked<Duration.Duration | undefined> => {
  if (timeout === undefined) return Either.right(undefined)
  // Duration would read NaN and negative numbers as zero.
  const duration = typeof timeout === "number" && !(timeout >= 0) ? Option.none() : Duration.decodeUnknown(timeout)
  return Option.isSome(duration)
    ? Either.right(duration.value)
    : invalid('timeout must be a duration, such as "2 seconds"')
}

const subjects = {
  input: (value: unknown): Checked<Subject> =>
    // The schema's own result is not used: it would reorder keys and lose a `__proto__`.
    Either.flatMap(copyJson("input", value), (input) =>
      Either.map(parseInput(input), () => ({ input: input as CovenantInput }))
    ),
  diff: (diff: unknown): Checked<Subject> => {
    if (typeof diff !== "string" && !(diff instanceof Uint8Array)) return invalid("diff must be a string or bytes")
    return sizeOf(diff) <= maxBytes ? Either.right({ diff }) : Either.left(tooLarge("diff"))
  }
}

interface Timed {
  readonly timeout?: unknown
}

export const checkRequest = (options: Timed, subject: "input" | "diff", value: unknown): Checked<CheckRequest> =>
  Either.flatMap(
    parseCheckOptions(options),
    ({ repoRoot, enforce = "block", configLayer, telemetryPath, executable }) =>
      Either.zipWith(parseTimeout(options.timeout), subjects[subject](value), (timeout, checked) => ({
        repoRoot,
        enforce,
        configLayer,
        telemetryPath,
        executable,
        timeout,
        ...checked
      }))
  )

export const searchRequest = (options: Timed): Checked<SearchRequest> =>
  Either.zipWith(parseSearchOptions(options), parseTimeout(options.timeout), (parsed, timeout) => ({
    ...parsed,
    timeout
  }))
