// Validates the input of `checkCovenant`. A test checks that these shapes agree with the `CovenantInput` schema.
import { lineageOf } from "./callHistory.js"
import { copyJson } from "./json.js"
import { NoAnswer } from "./outcome.js"
import type { Input, Roster } from "./request.js"
import { anyObject, arrayOf, boolean, byKind, exactly, expecting, optional, refined, text } from "./shape.js"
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

const number = expecting("number", (value) => typeof value === "number")

const finishedCalls = arrayOf(exactly({ name: text, args: optional(anyObject), succeeded: optional(boolean) }))

const isCallHistory = (value: unknown): boolean => isArray(value) && lineageOf(value) !== undefined

const session = exactly({
  userMessages: arrayOf(exactly({ text, timestampMs: optional(number) })),
  toolCalls: (calls) => (isCallHistory(calls) ? undefined : finishedCalls(calls)),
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

/**
 * Validates the input and copies it, so that the caller cannot change it during the check. A snapshot of a call history
 * is not copied, because it is already frozen and valid.
 */
export const copyInput = (given: unknown): Input | NoAnswer => {
  const copied = copyJson("input", given, isCallHistory)
  if (copied instanceof NoAnswer) return copied
  const complaint = input(copied)
  return complaint === undefined ? (copied as Input) : new NoAnswer("InvalidInput", `input${complaint}`)
}
