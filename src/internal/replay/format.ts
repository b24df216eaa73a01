// Version 1 of the log. Every later release must read it, so nothing here may be removed or narrowed.
import * as Schema from "@effect/schema/Schema"
import { CovenantInput } from "../../CovenantInput.js"
import { SearchResult, Verdict } from "../../Verdict.js"

export const header = { format: "polydeukes-effect/replay-log", version: 1 } as const

export const headerLine: string = `${JSON.stringify(header)}\n`

/** Room for the largest request and the largest outcome, escaped. */
export const maxLineBytes: number = 256 * 1024 * 1024

const Hash = Schema.String.pipe(Schema.pattern(/^[0-9a-f]{64}$/))

const Values = Schema.Record({ key: Schema.String, value: Schema.String })

const checkOptions = { enforce: Schema.Literal("block", "advise"), configLayer: Schema.optional(Schema.String) }

const CheckRequest = Schema.Union(
  Schema.Struct({ ...checkOptions, input: CovenantInput }),
  Schema.Struct({ ...checkOptions, diff: Schema.String }),
  // The alphabet without a slash, in which no root can seem to appear.
  Schema.Struct({ ...checkOptions, diffBase64url: Schema.String })
)
export type CheckRequest = typeof CheckRequest.Type

const SearchRequest = Schema.Struct({ query: Schema.String, limit: Schema.optional(Schema.Number) })
export type SearchRequest = typeof SearchRequest.Type

const Failure = Schema.Struct({ status: Schema.Literal("Failed", "Blocked", "Unjudged"), error: Schema.String })
export type Failure = typeof Failure.Type

const Status = Schema.Literal("Succeeded", "Failed", "Blocked", "Unjudged", "Suspended", "Interrupted")
export type Status = typeof Status.Type

const Context = Schema.Struct({
  time: Schema.String,
  roots: Schema.NonEmptyArray(Schema.String.pipe(Schema.startsWith("/"))),
  elapsedMs: Schema.optional(Schema.Number)
}).annotations({ identifier: "Context", description: "When and where the entry was made. It is outside the chain." })
export type Context = typeof Context.Type

const entry = <Type extends string, Fields extends Schema.Struct.Fields>(type: Type, fields: Fields) =>
  Schema.Struct({ type: Schema.Literal(type), ...fields, context: Context, hash: Hash })

// `step` is the count of executed nodes, this one included.
const node = { step: Schema.Number, name: Schema.String }

export const Entry = Schema.Union(
  entry("check", { request: CheckRequest, outcome: Schema.encodedSchema(Verdict) }),
  entry("search", { request: SearchRequest, outcome: Schema.encodedSchema(SearchResult) }),
  entry("start", { pipeline: Hash, inputs: Values }),
  entry("step", node),
  entry("intent", { ...node, args: Values }),
  entry("result", { ...node, outcome: Schema.Union(Schema.Struct({ values: Values }), Failure) }),
  entry("iteration", { step: Schema.Number, timedOut: Schema.Boolean }),
  entry("end", { ...node, status: Status, reason: Schema.optional(Schema.String) })
)
export type Entry = typeof Entry.Type

type Covered<Each> = Each extends unknown ? Omit<Each, "context" | "hash"> : never

/** The part of an entry that the chain covers. */
export type Event = Covered<Entry>

export const eventOf = ({ context: _context, hash: _hash, ...event }: Entry): Event => event

export const Line = Schema.Union(
  Schema.Struct({ format: Schema.Literal(header.format), version: Schema.Literal(header.version) }),
  Entry
).annotations({ title: "Replay log line", description: "The header, which is the first line, or one entry." })
