// The memory tools. Each returns text for the model, and structured data for a script.
import type { JsonObject, ToolExecutionResult, ToolRegistration } from "@earendil-works/pi-durable"
import * as JSONSchema from "@effect/schema/JSONSchema"
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import type * as Memory from "../../../Memory.js"
import type * as MemorySection from "../../../MemorySection.js"
import { Hit, type Unavailable } from "../../../Verdict.js"
import {
  readMemory,
  readToolDescription,
  searchMemory,
  searchText,
  searchToolDescription,
  sectionText
} from "../shared/memoryTools.js"
import type { RunEffect } from "./edge.js"

const answer = (text: string, structuredOutput: JsonObject): ToolExecutionResult => ({
  output: [{ type: "text", text }],
  structuredOutput
})

const failure =
  (what: string) =>
  ({ kind, reason }: Unavailable): ToolExecutionResult => ({
    isError: true,
    diagnostics: [
      { severity: "error", code: "memory_unavailable", message: `Unavailable (${kind}): ${what}.\n${reason.trim()}` }
    ]
  })

export const searchTool = (
  options: Omit<Memory.Options, "query">,
  run: RunEffect<Memory.Memory>
): ToolRegistration => ({
  name: "memory_search",
  description: searchToolDescription,
  parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  structuredOutputSchema: JSONSchema.make(Schema.Struct({ hits: Schema.Array(Hit) })),
  replay: "safe",
  execute: (args, _api, context) => {
    const { query } = args as { readonly query: string }
    const search = Effect.match(searchMemory({ ...options, query }), {
      onSuccess: (result) =>
        answer(searchText(result), {
          hits: result._tag === "Found" ? result.hits.map((hit) => hit as JsonObject) : []
        }),
      onFailure: failure("the search did not run")
    })
    return run(search, context)
  }
})

const [text, line] = [{ type: "string" }, { type: "integer" }] as const

const sectionFields = { id: text, path: text, docTitle: text, sectionTitle: text, startLine: line, endLine: line, text }

const readToolMark = Symbol("polydeukes-effect/memory_read")

/** Whether `readTool` made this tool's `execute`. The name proves nothing, because any extension can use it. */
export const isReadTool = (tool: ToolRegistration | undefined): boolean =>
  tool !== undefined && readToolMark in tool.execute

export const readTool = (options: Omit<MemorySection.Options, "id">, run: RunEffect<never>): ToolRegistration => {
  const execute: ToolRegistration["execute"] = (args, _api, context) => {
    const { id } = args as { readonly id: string }
    const read = Effect.match(readMemory({ ...options, id }), {
      onSuccess: (section) => answer(sectionText(section), { ...section }),
      onFailure: failure("the section was not read")
    })
    return run(read, context)
  }
  return {
    name: "memory_read",
    description: readToolDescription,
    parameters: { type: "object", properties: { id: text }, required: ["id"] },
    structuredOutputSchema: { type: "object", properties: sectionFields, required: Object.keys(sectionFields) },
    replay: "safe",
    execute: Object.assign(execute, { [readToolMark]: true })
  }
}
