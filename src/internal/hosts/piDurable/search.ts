import type { JsonObject, ToolExecutionResult, ToolRegistration } from "@earendil-works/pi-durable"
import * as JSONSchema from "@effect/schema/JSONSchema"
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import * as Memory from "../../../Memory.js"
import { Hit } from "../../../Verdict.js"
import { defaultTimeout } from "../shared/guardedCall.js"
import { capped, searchText, searchToolDescription } from "../shared/modelText.js"
import type { Run } from "./edge.js"

export const searchTool = (options: Omit<Memory.Options, "query">, run: Run<Memory.Memory>): ToolRegistration => ({
  name: "memory_search",
  description: searchToolDescription,
  parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  structuredOutputSchema: JSONSchema.make(Schema.Struct({ hits: Schema.Array(Hit) })),
  replay: "safe",
  execute: (args, _api, context) => {
    const { query } = args as { readonly query: string }
    const search = Effect.match(
      Memory.memorySearch({ ...options, query, timeout: options.timeout ?? defaultTimeout }),
      {
        onSuccess: (result): ToolExecutionResult => ({
          output: [{ type: "text", text: searchText(result) }],
          structuredOutput: { hits: result._tag === "Found" ? result.hits.map((hit) => hit as JsonObject) : [] }
        }),
        onFailure: ({ kind, reason }): ToolExecutionResult => {
          const message = `Unavailable (${kind}): the search did not run.\n${capped(reason.trim())}`
          return { isError: true, diagnostics: [{ severity: "error", code: "memory_unavailable", message }] }
        }
      }
    )
    return run(search, context)
  }
})
