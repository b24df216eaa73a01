import type * as Tool from "@effect/ai/Tool"
import * as Schema from "@effect/schema/Schema"
import { Union } from "effect/Schema"
import { toEffectSchema } from "../../../SchemaBridge.js"
import { Blocked, Unavailable, Unjudged } from "../../../Verdict.js"

export const searchFields = {
  parameters: { query: toEffectSchema(Schema.String) },
  success: toEffectSchema(Schema.String),
  failure: toEffectSchema(Unavailable)
}

export const readFields = {
  parameters: { id: toEffectSchema(Schema.String) },
  success: searchFields.success,
  failure: searchFields.failure
}

const Refusal = toEffectSchema(Schema.Union(Blocked, Unjudged))

const Advised = toEffectSchema(Schema.Struct({ result: Schema.optional(Schema.Unknown), advisory: Schema.String }))

/** The tool with room in its schemas for what the guard adds, so that its results can still be stored and sent. */
export const widened = (tool: Tool.Any): Tool.Any =>
  // `setFailure` would turn a provider's tool into a user's.
  Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, {
    successSchema: Union(tool.successSchema, Advised),
    failureSchema: Union(Refusal, tool.failureSchema)
  })
