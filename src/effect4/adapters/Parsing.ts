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
  <A, I>(schema: Schema.Codec<A, I>) =>
  (input: unknown, options?: ParseOptions): Either.Either<A, ParseIssue> =>
    Result.match(SchemaParser.decodeUnknownResult(schema)(input, { ...options, reportInput: true }), {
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

export const formatIssueSync = (issue: ParseIssue): ReadonlyArray<Complaint> =>
  format(issue).issues as ReadonlyArray<Complaint>

export const make = (schema: Schema.Top): object => {
  const { schema: root, definitions } = Schema.toJsonSchemaDocument(schema)
  return { ...root, $defs: definitions }
}
