// Validates the options of each verb, before an engine sees them.
import * as Duration from "effect/Duration"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import type { CovenantInput } from "../../CovenantInput.js"
import type { Unjudged } from "../../Verdict.js"
import { copyInput } from "../core/input.js"
import { sizeOf } from "../core/json.js"
import { maxBytes } from "../core/limits.js"
import { argument, filePath, optionsChecker } from "../core/options.js"
import { NoAnswer } from "../core/outcome.js"
import { oneOf, optional } from "../core/shape.js"
import { invalidInput, tooLarge, unjudged } from "./failures.js"

/**
 * A check that has passed validation, as a `Covenant` service receives it.
 *
 * @since 0.1.0
 * @category models
 */
export type CheckRequest = ValidatedOptions & ValidatedSubject

type ValidatedSubject =
  | { readonly input: CovenantInput }
  | {
      readonly diff: string | Uint8Array
      /** For a staged or committed diff, the text of each file that a rule reads and that differs on disk. */
      readonly files?: Readonly<Record<string, string | null>> | undefined
    }

interface ValidatedOptions {
  readonly repoRoot: string
  readonly enforce: "block" | "advise"
  readonly configLayer?: string | undefined
  readonly telemetryPath?: string | undefined
  readonly executable?: string | undefined
  readonly timeout?: Duration.Duration | undefined
  /** The project whose files are judged. A transaction sets this when `repoRoot` holds only a copy of the rules. */
  readonly standsFor?: string | undefined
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

const invalid = (reason: string): Checked<never> => Either.left(invalidInput(reason))

/** Fails with the refusal if there is one, and otherwise returns the value. */
export const unlessRefused = <A>(refusal: NoAnswer | undefined, value: A): Checked<A> =>
  refusal === undefined ? Either.right(value) : Either.left(unjudged(refusal))

const checkOptionShapes = {
  repoRoot: filePath,
  enforce: optional(oneOf("block", "advise")),
  configLayer: optional(filePath),
  telemetryPath: optional(filePath),
  executable: optional(filePath)
}

/** The keys of `Covenant.Options`, for the modules whose options extend it. */
export const checkOptionNames: ReadonlyArray<string> = [...Object.keys(checkOptionShapes), "timeout"]

const refuseCheckOptions = optionsChecker(checkOptionShapes, ["timeout"])

const refuseSearchOptions = optionsChecker(
  {
    root: filePath,
    query: argument,
    limit: optional((n) =>
      Number.isSafeInteger(n) && Number(n) > 0 ? undefined : ": must be a positive whole number"
    ),
    executable: optional(filePath)
  },
  ["timeout"]
)

export const parseTimeout = (timeout: unknown): Checked<Duration.Duration | undefined> => {
  if (timeout === undefined) return Either.right(undefined)
  // Duration would read NaN and negative numbers as zero.
  const duration = typeof timeout === "number" && !(timeout >= 0) ? Option.none() : Duration.decodeUnknown(timeout)
  return Option.isSome(duration)
    ? Either.right(duration.value)
    : invalid('timeout must be a duration, such as "2 seconds"')
}

const subjects = {
  input: (given: unknown): Checked<ValidatedSubject> => {
    const input = copyInput(given)
    return input instanceof NoAnswer ? Either.left(unjudged(input)) : Either.right({ input: input as CovenantInput })
  },
  diff: (diff: unknown): Checked<ValidatedSubject> => {
    if (typeof diff !== "string" && !(diff instanceof Uint8Array)) return invalid("diff must be a string or bytes")
    return sizeOf(diff) <= maxBytes ? Either.right({ diff }) : Either.left(tooLarge("diff"))
  }
}

type Unvalidated<Request> = Partial<Record<keyof Request, unknown>>

export const checkRequest = (
  options: Unvalidated<ValidatedOptions & { input: unknown; diff: unknown }>,
  subject: "input" | "diff"
): Checked<CheckRequest> =>
  Either.flatMap(
    unlessRefused(refuseCheckOptions(options), options as ValidatedOptions),
    ({ repoRoot, enforce = "block", configLayer, telemetryPath, executable, standsFor }) =>
      Either.zipWith(parseTimeout(options.timeout), subjects[subject](options[subject]), (timeout, checked) => ({
        repoRoot,
        enforce,
        configLayer,
        telemetryPath,
        executable,
        timeout,
        ...(standsFor !== undefined && { standsFor }),
        ...checked
      }))
  )

export const searchRequest = (options: Unvalidated<SearchRequest>): Checked<SearchRequest> =>
  Either.flatMap(
    unlessRefused(refuseSearchOptions(options), options as SearchRequest),
    ({ root, query, limit, executable }) =>
      Either.map(parseTimeout(options.timeout), (timeout) => ({ root, query, limit, executable, timeout }))
  )
