// Reads and validates the two JSON formats that people write: pipelines and provider manifests.
import { FileSystem } from "@effect/platform/FileSystem"
import * as ArrayFormatter from "@effect/schema/ArrayFormatter"
import type { MessageAnnotation } from "@effect/schema/AST"
import * as ParseResult from "@effect/schema/ParseResult"
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { fail, orFault } from "../core/fault.js"
import { copyJson, pathText } from "../core/json.js"
import { maxBytes, pastSizeLimit } from "../core/limits.js"
import { NoAnswer } from "../core/outcome.js"
import { causeOf } from "../replay/error.js"
import { invalid, type InvalidPipeline, orInvalid } from "./errors.js"

/** A key must also be valid as the name of an environment variable. */
export const keyPattern: RegExp = /^[A-Za-z][A-Za-z0-9_]*$/

export const keyRule: string = "a key is a letter followed by letters, digits and underscores, in ASCII"

/** Makes an annotation that replaces the error messages of a schema and of its parts. */
export const mustBe = (what: string): { readonly message: MessageAnnotation } => ({
  message: () => ({ message: `must be ${what}`, override: true })
})

export const Key: Schema.Schema<string> = Schema.String.pipe(Schema.pattern(keyPattern, { message: () => keyRule }))

export const Name: Schema.Schema<string> = Schema.String.pipe(
  Schema.pattern(/\S/, { message: () => "must not be blank" })
)

const utf8 = new TextDecoder("utf-8", { fatal: true })

/** Throws a `Fault` unless the bytes are JSON in UTF-8. */
export const parseDocument = (name: string, bytes: Uint8Array): unknown =>
  orFault(`${name} is not JSON in UTF-8: `, (): unknown => JSON.parse(utf8.decode(bytes)))

export const readDocument = (path: string): Effect.Effect<unknown, InvalidPipeline, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const unreadable = (error: unknown) => invalid(`cannot read ${path}: ${causeOf(error)}`)
    const { size, type } = yield* Effect.mapError(fs.stat(path), unreadable)
    if (type !== "File") return yield* invalid(`${path} is not a regular file`)
    if (size > maxBytes) return yield* invalid(pastSizeLimit(path))
    const bytes = yield* Effect.mapError(fs.readFile(path), unreadable)
    return yield* orInvalid(() => parseDocument(path, bytes))
  })

const longestMessage = 200

/** Every member of a union reports an error. The deepest error comes from the member that the author meant. */
const describeDeepest = (root: string, issue: ParseResult.ParseIssue): string => {
  const { message, path } = ArrayFormatter.formatIssueSync(issue).reduce((deepest, next) =>
    next.path.length > deepest.path.length ? next : deepest
  )
  return `${pathText(root, path)}: ${message.slice(0, longestMessage)}`
}

/** Decodes a value, and refuses unknown fields. The path in an error message starts with `root`. */
export const decode = <A, I>(schema: Schema.Schema<A, I>, root: string, json: unknown): Either.Either<A, string> => {
  const copied = copyJson(root, json)
  if (copied instanceof NoAnswer) return Either.left(copied.reason)
  const decoded = ParseResult.decodeUnknownEither(schema)(copied, { onExcessProperty: "error" })
  return Either.mapLeft(decoded, (issue) => describeDeepest(root, issue))
}

/** Checks the version first, so that the new fields of a later format are not reported as mistakes. */
export const decodeVersioned = <A, I>(
  schema: Schema.Schema<A, I>,
  root: string,
  json: unknown
): Either.Either<A, string> =>
  Predicate.hasProperty(json, "version") && typeof json.version === "number" && json.version !== 1
    ? Either.left(`the ${root} is of version ${json.version}, and this release reads version 1`)
    : decode(schema, root, json)

/** Returns the decoded value, or throws the error message as a `Fault`. */
export const decodedValue = <A>(decoded: Either.Either<A, string>): A =>
  Either.match(decoded, { onLeft: fail, onRight: (value) => value })
