// What the shared source uses of `AST`, `ArrayFormatter`, `JSONSchema` and `ParseResult`.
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

// The executables, which bundle Effect 3, say the same about the same file.
const words: Partial<Record<ParseIssue["_tag"], string>> = { MissingKey: "is missing", UnexpectedKey: "is unexpected" }

const format = SchemaIssue.makeFormatterStandardSchemaV1({
  leafHook: (issue) => words[issue._tag] ?? SchemaIssue.defaultLeafHook(issue)
})

// The members of a union are spelt at such length that the value would be cut off.
const shortened = (message: string): string => message.replaceAll(/\{ readonly "type": ("\w+"), \.\.\. \}/g, "type $1")

/** A schema's own message replaces the complaints of its parts, which Effect 4 would prefer. */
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
