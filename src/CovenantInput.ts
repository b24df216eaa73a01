/**
 * What `checkCovenant` judges: proposed tool calls, and the evidence around them.
 *
 * @example
 * ```ts
 * import type { CovenantInput } from "polydeukes-effect"
 *
 * export const input: CovenantInput.CovenantInput = {
 *   toolCalls: [{ name: "edit", fileChange: { kind: "modify", path: "src/a.ts", pre: "old", post: "new" } }],
 *   tools: { mutating: ["edit"], shell: [], commandArgs: [] },
 *   subagentSpawns: [],
 *   userMessages: []
 * }
 * ```
 *
 * @since 0.1.0
 */
import * as Schema from "@effect/schema/Schema"

const Args = Schema.Record({ key: Schema.String, value: Schema.Unknown }).annotations({
  description: "The tool's arguments: any JSON object."
})

const Names = Schema.Array(Schema.String)

/**
 * The change that a call makes to one file, with the whole text before and after.
 *
 * @since 0.1.0
 * @category schemas
 */
export const FileChange = Schema.Union(
  Schema.Struct({ kind: Schema.Literal("create"), path: Schema.String, post: Schema.String }),
  Schema.Struct({ kind: Schema.Literal("modify"), path: Schema.String, pre: Schema.String, post: Schema.String }),
  Schema.Struct({ kind: Schema.Literal("delete"), path: Schema.String, pre: Schema.optional(Schema.String) })
).annotations({ identifier: "FileChange" })

/**
 * @since 0.1.0
 * @category models
 */
export type FileChange = typeof FileChange.Type

/**
 * One proposed call. `cwd` is where a shell command runs, relative to the root.
 *
 * @since 0.1.0
 * @category schemas
 */
export const ToolCall = Schema.Struct({
  name: Schema.String,
  args: Schema.optional(Args),
  fileChange: Schema.optional(FileChange),
  cwd: Schema.optional(Schema.String)
}).annotations({ identifier: "ToolCall" })

/**
 * @since 0.1.0
 * @category models
 */
export type ToolCall = typeof ToolCall.Type

/**
 * Says which of the host's tools change files, which run a shell, and which arguments hold the command. Protected paths
 * apply only to the tools that are named here.
 *
 * @since 0.1.0
 * @category schemas
 */
export const Tools = Schema.Struct({ mutating: Names, shell: Names, commandArgs: Names })
  .pipe(
    Schema.filter(
      ({ commandArgs, shell }) =>
        shell.length === 0 ||
        commandArgs.length > 0 || { path: ["commandArgs"], message: "must not be empty when shell names a tool" },
      {
        jsonSchema: {
          anyOf: [{ properties: { shell: { maxItems: 0 } } }, { properties: { commandArgs: { minItems: 1 } } }]
        }
      }
    )
  )
  .annotations({ identifier: "Tools" })

/**
 * @since 0.1.0
 * @category models
 */
export type Tools = typeof Tools.Type

/**
 * What happened earlier in the conversation, for rules such as "read before edit".
 *
 * @since 0.1.0
 * @category schemas
 */
export const Session = Schema.Struct({
  userMessages: Schema.Array(Schema.Struct({ text: Schema.String, timestampMs: Schema.optional(Schema.Number) })),
  toolCalls: Schema.Array(
    Schema.Struct({ name: Schema.String, args: Schema.optional(Args), succeeded: Schema.optional(Schema.Boolean) })
  ),
  evidencePath: Schema.optional(Schema.String),
  channels: Schema.optional(Schema.Struct({ sidecar: Schema.optional(Schema.String) }))
}).annotations({ identifier: "Session" })

/**
 * @since 0.1.0
 * @category models
 */
export type Session = typeof Session.Type

/**
 * The input of `checkCovenant`. It reaches the judge exactly as you built it. `Evidence` builds one for a read, a
 * write, a deletion or a shell command.
 *
 * @since 0.1.0
 * @category schemas
 */
export const CovenantInput = Schema.Struct({
  toolCalls: Schema.Array(ToolCall),
  subagentSpawns: Schema.Array(Schema.Struct({ kind: Schema.String })),
  userMessages: Schema.Array(Schema.Struct({ text: Schema.String })),
  actor: Schema.optional(Schema.Struct({ agentType: Schema.optional(Schema.String) })),
  tools: Schema.optional(Tools),
  session: Schema.optional(Session)
}).annotations({
  identifier: "CovenantInput",
  // Unknown keys are refused, because dropping a misspelt key on the way to a worker would hide evidence from the
  // judge. The annotation belongs to `effect/Schema`, so it takes effect after `SchemaBridge` has converted this.
  [Symbol.for("effect/annotation/ParseOptions")]: { onExcessProperty: "error" }
})

/**
 * @since 0.1.0
 * @category models
 */
export type CovenantInput = typeof CovenantInput.Type
