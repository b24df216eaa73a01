import type { Prompt } from "@effect/ai/Prompt"
import * as Predicate from "effect/Predicate"
import type { Session } from "../../../CovenantInput.js"

const bigIntAsText = (_key: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value)

/** The finished tool calls of a conversation. User messages are left out: an unattended judge ignores them. */
export const sessionOf = (history: Prompt): Session => {
  const pending = new Map<string, unknown>()
  const toolCalls: Array<Session["toolCalls"][number]> = []
  for (const message of history.content) {
    if (message.role !== "assistant" && message.role !== "tool") continue
    for (const part of message.content) {
      if (part.type === "tool-call") pending.set(part.id, part.params)
      if (part.type !== "tool-result") continue
      // The history holds decoded parameters, such as dates and BigInts, and the judge takes only JSON.
      const args: unknown = JSON.parse(JSON.stringify(pending.get(part.id) ?? null, bigIntAsText))
      toolCalls.push({ name: part.name, succeeded: !part.isFailure, ...(Predicate.isRecord(args) && { args }) })
    }
  }
  return { userMessages: [], toolCalls }
}
