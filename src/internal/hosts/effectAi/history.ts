// Reads the finished tool calls of a prompt, as evidence for a session. If a prompt extends one that was seen before,
// only its new messages are read. An edited or compacted prompt is read from the start.
import { isDeepStrictEqual } from "node:util"
import type { Session } from "../../../CovenantInput.js"
import { type CallHistory, makeCallHistory } from "../../core/callHistory.js"
import { finishedCall } from "../shared/finishedCall.js"

/** The fields of a prompt's message that this file reads. */
export interface PromptMessage {
  readonly role: string
  readonly content: string | ReadonlyArray<PromptPart>
}

interface PromptPart {
  readonly type: string
  readonly id?: string
  readonly name?: string
  readonly params?: unknown
  readonly isFailure?: boolean
}

/** Maps the provider's name of a tool, which is what a prompt records, to the toolkit's name for it. */
export type ToolNames = ReadonlyMap<string, string>

interface Reader {
  readonly names: ToolNames
  readonly read: Array<PromptMessage>
  /** The parameters of each call, by its id. */
  readonly paramsById: Map<string | undefined, unknown>
  readonly history: CallHistory
}

const mayHoldCalls = ({ role }: PromptMessage): boolean => role === "assistant" || role === "tool"

// Messages without calls need not be equal. A system prompt, for example, may be rewritten for each turn.
const holdSameCalls = (a: PromptMessage, b: PromptMessage): boolean =>
  (!mayHoldCalls(a) && !mayHoldCalls(b)) || isDeepStrictEqual(a, b)

const canContinue = (reader: Reader, messages: ReadonlyArray<PromptMessage>, names: ToolNames): boolean =>
  isDeepStrictEqual(reader.names, names) &&
  reader.read.length <= messages.length &&
  reader.read.every((message, i) => message === messages[i] || holdSameCalls(message, messages[i]!))

const readMessage = ({ history, names, paramsById, read }: Reader, message: PromptMessage): void => {
  const parts = mayHoldCalls(message) ? (message.content as ReadonlyArray<PromptPart>) : []
  const calls = []
  for (const { id, isFailure, name = "", params, type } of parts) {
    if (type === "tool-call") paramsById.set(id, params)
    if (type === "tool-result") calls.push(finishedCall(names.get(name) ?? name, paramsById.get(id), !isFailure))
  }
  // The calls are appended only after all parts have been read, so that a failure leaves no half of a message behind.
  calls.forEach(history.append)
  read.push(message)
}

/** Builds a session from a prompt. User messages are left out, because an unattended judge ignores them. */
export type SessionOfPrompt = (prompt: ReadonlyArray<PromptMessage>, names: ToolNames) => Session

const conversationsKept = 16

/** Makes a `SessionOfPrompt` that caches the conversations which it read most recently. */
export const makePromptReader = (): SessionOfPrompt => {
  let latestFirst: ReadonlyArray<Reader> = []
  return (prompt, names) => {
    const messages = prompt.slice(0, prompt.findLastIndex(mayHoldCalls) + 1)
    const known = latestFirst.find((each) => canContinue(each, messages, names))
    const reader: Reader = known ?? { names, read: [], paramsById: new Map(), history: makeCallHistory() }
    for (const message of messages.slice(reader.read.length)) readMessage(reader, message)
    latestFirst = [reader, ...latestFirst.filter((each) => each !== reader)].slice(0, conversationsKept)
    return { userMessages: [], toolCalls: reader.history.snapshot() }
  }
}
