// Validates what `checkCovenant` is given. A test holds these shapes to the `CovenantInput` schema.
import { historyOf } from "./history.js"
import { copyJson } from "./json.js"
import { NoAnswer } from "./outcome.js"
import type { Input, Roster } from "./request.js"
import { anyObject, arrayOf, byKind, exactly, expecting, optional, refined, type Shape, text } from "./shape.js"
import { isArray } from "./values.js"

const fileChange = byKind({
  create: exactly({ kind: text, path: text, post: text }),
  modify: exactly({ kind: text, path: text, pre: text, post: text }),
  delete: exactly({ kind: text, path: text, pre: optional(text) })
})

const tools = refined<Roster>(
  exactly({ mutating: arrayOf(text), shell: arrayOf(text), commandArgs: arrayOf(text) }),
  ({ shell, commandArgs }) => shell.length === 0 || commandArgs.length > 0,
  ".commandArgs: must not be empty when shell names a tool"
)

const primitive = (type: "number" | "boolean"): Shape => expecting(type, (value) => typeof value === type)

const finishedCalls = arrayOf(
  exactly({ name: text, args: optional(anyObject), succeeded: optional(primitive("boolean")) })
)

const isHistory = (value: unknown): boolean => isArray(value) && historyOf(value) !== undefined

const session = exactly({
  userMessages: arrayOf(exactly({ text, timestampMs: optional(primitive("number")) })),
  toolCalls: (calls) => (isHistory(calls) ? undefined : finishedCalls(calls)),
  evidencePath: optional(text),
  channels: optional(exactly({ sidecar: optional(text) }))
})

const input = exactly({
  toolCalls: arrayOf(
    exactly({ name: text, args: optional(anyObject), fileChange: optional(fileChange), cwd: optional(text) })
  ),
  subagentSpawns: arrayOf(exactly({ kind: text })),
  userMessages: arrayOf(exactly({ text })),
  actor: optional(exactly({ agentType: optional(text) })),
  tools: optional(tools),
  session: optional(session)
})

/** A copy that later changes to the original cannot reach. A history is frozen and valid already, so it is shared. */
export const copyInput = (given: unknown): Input | NoAnswer => {
  const copied = copyJson("input", given, isHistory)
  if (copied instanceof NoAnswer) return copied
  const complaint = input(copied)
  return complaint === undefined ? (copied as Input) : new NoAnswer("InvalidInput", `input${complaint}`)
}
