// The parts of a hook's input and output that Claude Code and Codex have in common.
import { ensure } from "../../core/fault.js"
import { type Fields, isObject, isString } from "../../core/values.js"
import type { Action, Answer, Event, HookCall } from "./events.js"

export const textAt = (fields: Fields, key: string): string => {
  const value = fields[key]
  ensure(isString(value), `the hook's input has no text under ${key}`)
  return value as string
}

export const optionalTextAt = (fields: Fields, key: string): string | undefined =>
  isString(fields[key]) ? fields[key] : undefined

export const contextIn = (payload: Fields): Pick<Event, "conversation" | "cwd" | "agentType"> => ({
  conversation: textAt(payload, "session_id"),
  cwd: textAt(payload, "cwd"),
  agentType: optionalTextAt(payload, "agent_type")
})

export type Tools = Readonly<Record<string, (args: Fields) => Action>>

export const harmless = (names: string): Tools =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, () => ({ _tag: "Harmless" })]))

export const callIn = (payload: Fields, tools: Tools): HookCall => {
  const [tool, args] = [textAt(payload, "tool_name"), isObject(payload.tool_input) ? payload.tool_input : {}]
  const action = Object.hasOwn(tools, tool) ? tools[tool]!(args) : ({ _tag: "Unknown" } as const)
  return { id: textAt(payload, "tool_use_id"), tool, args, action }
}

/** The answer is never `allow`, which would skip the host's own question to the person. */
export const outputFor = (payload: Fields, { refusal, context, warning }: Answer, more: Fields = {}): object => {
  const hookEventName = payload.hook_event_name
  const isDenial = refusal !== undefined && hookEventName === "PreToolUse"
  const specific = {
    ...(isDenial && { permissionDecision: "deny", permissionDecisionReason: refusal }),
    ...(context !== undefined && { additionalContext: context }),
    ...more
  }
  return {
    ...(refusal !== undefined && !isDenial && { decision: "block", reason: refusal }),
    ...(warning !== undefined && { systemMessage: warning }),
    ...(Object.keys(specific).length > 0 && { hookSpecificOutput: { hookEventName, ...specific } })
  }
}

export const paragraphs = (...parts: ReadonlyArray<string | undefined>): string | undefined =>
  parts.filter(Boolean).join("\n\n") || undefined
