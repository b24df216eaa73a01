// Version 1 of the format of rule tests.
import * as Schema from "@effect/schema/Schema"
import * as Either from "effect/Either"
import { ensure, fail, within } from "../../../internal/core/fault.js"
import { isArray, isObject } from "../../../internal/core/values.js"
import { parseConfig } from "../../../internal/engine/config/configFile.js"
import { decodeVersioned, mustBe, Name } from "../../../internal/pipeline/documents.js"

const optionalKey = <A>(schema: Schema.Schema<A>, description: string) =>
  Schema.optionalWith(schema, { exact: true }).annotations({ description })

const exactlyOneOf = <A extends object>(schema: Schema.Schema<A>, keys: ReadonlyArray<string>): Schema.Schema<A> =>
  schema.pipe(
    Schema.filter(
      (value) => keys.filter((key) => key in value).length === 1 || `needs exactly one of ${keys.join(", ")}`,
      { jsonSchema: { oneOf: keys.map((key) => ({ required: [key] })) } }
    )
  )

const changeFields = {
  write: optionalKey(
    Schema.Union(Name, Schema.Struct({ path: Name, text: Schema.String })),
    "A new file: its path, or its path and text."
  ),
  edit: optionalKey(
    Schema.Struct({ path: Name, before: Schema.String, after: Schema.String }),
    "A change to a file that exists, with its whole text before and after."
  ),
  delete: optionalKey(
    Schema.Union(Name, Schema.Struct({ path: Name, before: Schema.String })),
    "A deletion: the file's path, or its path and text."
  )
}

const ExampleChange = exactlyOneOf(Schema.Struct(changeFields), Object.keys(changeFields))

export type ExampleChange = typeof ExampleChange.Type

const EarlierCall = Schema.Struct({
  name: Name,
  args: optionalKey(Schema.Record({ key: Schema.String, value: Schema.Unknown }), "The call's arguments."),
  succeeded: optionalKey(Schema.Boolean, "True unless it is given.")
})

const Example = exactlyOneOf(
  Schema.Struct({
    name: optionalKey(Name, "What the report calls this example."),
    ...changeFields,
    command: optionalKey(Name, "A shell command. It is judged, and never run."),
    read: optionalKey(Name, "The path of a file that a tool reads."),
    changes: optionalKey(Schema.NonEmptyArray(ExampleChange), "A change set, which is judged as a diff."),
    history: optionalKey(Schema.Array(EarlierCall), "The session's earlier tool calls."),
    agentType: optionalKey(Name, "The actor's type, for a call that a subagent makes."),
    expect: Schema.Literal("upheld", "advised", "blocked").annotations({
      ...mustBe("upheld, advised or blocked"),
      description: "upheld: no rule is broken. advised: only rules that advise are. blocked: the action is refused."
    }),
    rule: optionalKey(Schema.Union(Name, Schema.NonEmptyArray(Name)), "The rules that must give that verdict.")
  }),
  [...Object.keys(changeFields), "command", "read", "changes"]
)

export type Example = typeof Example.Type

export interface RuleTests {
  readonly $schema?: string
  readonly version: 1
  readonly tests: readonly [Example, ...Array<Example>]
}

export const RuleTests: Schema.Schema<RuleTests> = Schema.Struct({
  $schema: optionalKey(Schema.String, "For editors; it is not read."),
  version: Schema.Literal(1),
  tests: Schema.NonEmptyArray(Example)
}).annotations({ title: "Rule tests", description: "Examples that `pdks-effect test` holds a project's rules to." })

/** Parses a file of rule tests. Throws a `Fault` that says where and what the mistake is. */
export const parseRuleTests = (name: string, bytes: Uint8Array): RuleTests => {
  const parsed = parseConfig(name, bytes)
  ensure(isObject(parsed), `${name} must hold "version: 1" and a list of "tests"`)
  ensure(!isArray(parsed.tests) || parsed.tests.length > 0, `${name} lists no tests`)
  const decoded = decodeVersioned(RuleTests, "file", parsed)
  return within(name, () => (Either.isRight(decoded) ? decoded.right : fail(decoded.left.replace(/^file\./, ""))))
}
