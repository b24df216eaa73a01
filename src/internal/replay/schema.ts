// The source of schema/replay-log.json. The reader uses shapes.ts instead, and a test checks that the two agree.
import * as Schema from "@effect/schema/Schema"
import { CovenantInput, Session, ToolCall } from "../../CovenantInput.js"
import { SearchResult, Verdict } from "../../Verdict.js"
import { failureStatuses, formatName, statuses, versions } from "./format.js"

const Hash = Schema.String.pipe(Schema.pattern(/^[0-9a-f]{64}$/))

const Values = Schema.Record({ key: Schema.String, value: Schema.String })

const Text = Schema.Union(Schema.String, Schema.Number).annotations({
  identifier: "Text",
  description: "A text, or how many long texts back it was stored."
})

const StoredChange = Schema.Union(
  Schema.Struct({ kind: Schema.Literal("create"), path: Schema.String, post: Text }),
  Schema.Struct({ kind: Schema.Literal("modify"), path: Schema.String, pre: Text, post: Text }),
  Schema.Struct({ kind: Schema.Literal("delete"), path: Schema.String, pre: Schema.optional(Text) })
)

const storedList = (item: Schema.Schema.Any) =>
  Schema.Union(Schema.Array(item), Schema.Struct({ after: Schema.optional(Hash), add: Schema.Array(item) }))

const Names = Schema.optional(Schema.Array(Schema.String))

const StoredInput = Schema.Struct({
  ...CovenantInput.fields,
  toolCalls: Schema.Array(Schema.Struct({ ...ToolCall.fields, fileChange: Schema.optional(StoredChange) })),
  session: Schema.optional(
    Schema.Struct({
      ...Session.fields,
      userMessages: storedList(Session.fields.userMessages.value),
      toolCalls: storedList(Schema.Struct({ ...Session.fields.toolCalls.value.fields, repeats: Names }))
    })
  )
})

const checkOptions = {
  enforce: Schema.Literal("block", "advise"),
  configLayer: Schema.optional(Schema.String),
  redact: Names
}

const files = Schema.optional(Schema.Record({ key: Schema.String, value: Schema.NullOr(Schema.String) }))

const CheckRequest = Schema.Union(
  Schema.Struct({ ...checkOptions, input: StoredInput }),
  Schema.Struct({ ...checkOptions, diff: Schema.String, files }),
  Schema.Struct({ ...checkOptions, diffBase64url: Schema.String, files })
)

const SearchRequest = Schema.Struct({ query: Schema.String, limit: Schema.optional(Schema.Number) })

const StepFailure = Schema.Struct({ status: Schema.Literal(...failureStatuses), error: Schema.String })

const CommandEnding = Schema.Struct({
  _tag: Schema.Literal("Upheld", "Blocked", "Unjudged"),
  rules: Schema.Array(Schema.String)
})

const Status = Schema.Literal(...statuses)

const Context = Schema.Struct({
  time: Schema.String,
  roots: Schema.NonEmptyArray(Schema.String.pipe(Schema.startsWith("/"))),
  elapsedMs: Schema.optional(Schema.Number),
  rules: Schema.optional(Schema.Array(Schema.String)),
  version: Schema.optional(Schema.Literal(2))
}).annotations({ identifier: "Context", description: "When and where the entry was made. It is outside the chain." })

const entry = <Type extends string, Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields, context: Context, hash: Hash })

// `step` counts the pipeline nodes executed so far, including this one.
const node = { step: Schema.Number, name: Schema.String }

const Entry = Schema.Union(
  entry("check", { request: CheckRequest, outcome: Schema.encodedSchema(Verdict) }),
  entry("search", { request: SearchRequest, outcome: Schema.encodedSchema(SearchResult) }),
  entry("approval", { entry: Schema.Number }),
  entry("command", { entry: Schema.Number, command: Schema.String, outcome: CommandEnding }),
  entry("start", { pipeline: Hash, inputs: Values }),
  entry("step", node),
  entry("intent", { ...node, args: Values }),
  entry("result", { ...node, outcome: Schema.Union(Schema.Struct({ values: Values }), StepFailure) }),
  entry("iteration", { step: Schema.Number, timedOut: Schema.Boolean }),
  entry("end", { ...node, status: Status, reason: Schema.optional(Schema.String) })
)

export const LogLine = Schema.Union(
  Schema.Struct({ format: Schema.Literal(formatName), version: Schema.Literal(...versions) }),
  Entry
).annotations({ title: "Replay log line", description: "The header, which is the first line, or one entry." })
