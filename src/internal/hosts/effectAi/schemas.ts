import type * as Tool from "@effect/ai/Tool"
import * as Schema from "@effect/schema/Schema"
import { Union } from "effect/Schema"
import { toEffectSchema } from "../../../SchemaBridge.js"
import { Blocked, Kind, Unavailable, Unjudged } from "../../../Verdict.js"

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

/**
 * A refusal in the form that the model reads. A stream also emits this form, instead of the class, for a call that a
 * person approved.
 */
const Told = Schema.Struct({
  _tag: Schema.Literal("Blocked", "Unjudged"),
  kind: Schema.optional(Kind),
  reason: Schema.String,
  output: Schema.optional(Schema.Unknown)
})

const Refusal = toEffectSchema(Schema.Union(Blocked, Unjudged, Told))

const Advised = toEffectSchema(Schema.Struct({ result: Schema.optional(Schema.Unknown), advisory: Schema.String }))

/** Widens a tool's schemas to allow refusals and advisories, so that its results can still be stored and sent. */
export const widened = (tool: Tool.Any): Tool.Any =>
  // The tool is copied by hand, because `setFailure` would turn a provider's tool into a user-defined one.
  Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, {
    successSchema: Union(tool.successSchema, Advised),
    failureSchema: Union(Refusal, tool.failureSchema)
  })
