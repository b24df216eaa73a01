// The parts of `AST`, `ArrayFormatter`, `JSONSchema` and `ParseResult` that the shared source uses.
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import type { ParseOptions } from "effect/SchemaAST"
import * as SchemaIssue from "effect/SchemaIssue"
import * as SchemaParser from "effect/SchemaParser"
import * as Either from "./Either.js"

export type ParseIssue = SchemaIssue.Issue
export type MessageAnnotation = string

export const decodeUnknownEither =
  <A, I>(schema: Schema.Codec<A, I>, defaults?: ParseOptions) =>
  (input: unknown, options?: ParseOptions): Either.Either<A, ParseIssue> =>
    Result.match(SchemaParser.decodeUnknownResult(schema)(input, { ...defaults, ...options, reportInput: true }), {
      onFailure: Either.left,
      onSuccess: Either.right
    })

interface Complaint {
  readonly message: string
  readonly path: ReadonlyArray<PropertyKey>
}

// These are Effect 3's words. The executables bundle Effect 3, and the library should report a file as they do.
const words: Partial<Record<ParseIssue["_tag"], string>> = { MissingKey: "is missing", UnexpectedKey: "is unexpected" }

const format = SchemaIssue.makeFormatterStandardSchemaV1({
  leafHook: (issue) => words[issue._tag] ?? SchemaIssue.defaultLeafHook(issue)
})

// Effect 4 describes a union's members at such length that the offending value would be cut from the message.
const shortened = (message: string): string => message.replaceAll(/\{ readonly "type": ("\w+"), \.\.\. \}/g, "type $1")

/**
 * A schema's own message replaces the messages of its parts, as in Effect 3. Effect 4 would show those of the parts.
 */
export const formatIssueSync = (issue: ParseIssue, path: Complaint["path"] = []): ReadonlyArray<Complaint> => {
  if (issue._tag === "Pointer") return formatIssueSync(issue.issue, [...path, ...issue.path])
  if ((issue._tag === "AnyOf" || issue._tag === "Composite") && issue.issues.length > 0) {
    const message = issue.ast.annotations?.message
    return typeof message === "string"
      ? [{ message, path }]
      : issue.issues.flatMap((part) => formatIssueSync(part, path))
  }
  const complaints = format(issue).issues as ReadonlyArray<Complaint>
  return complaints.map((each) => ({ message: shortened(each.message), path: [...path, ...each.path] }))
}

export const make = (schema: Schema.Top): object => {
  const { schema: root, definitions } = Schema.toJsonSchemaDocument(schema)
  return { ...root, $defs: definitions }
}
