// The finished tool calls of a prompt, as session evidence. A prompt that extends one seen before costs only its new
// messages. Any other, such as an edited or a compacted one, is read afresh.
import { isDeepStrictEqual } from "node:util"
import type { Session } from "../../../CovenantInput.js"
import { type History, makeHistory } from "../../core/history.js"
import { finishedCall } from "../shared/finishedCall.js"

/** As much of a prompt's messages as is read here. */
export interface Message {
  readonly role: string
  readonly content: string | ReadonlyArray<Part>
}

interface Part {
  readonly type: string
  readonly id?: string
  readonly name?: string
  readonly params?: unknown
  readonly isFailure?: boolean
}

/** The toolkit's name for each tool that a prompt records under its provider's name. */
export type ToolNames = ReadonlyMap<string, string>

interface Reader {
  readonly names: ToolNames
  readonly read: Array<Message>
  /** The parameters of each call, by its id. */
  readonly paramsById: Map<string | undefined, unknown>
  readonly history: History
}

// A reader is found by the last message that it read, or by the source of its prompts if that copies the messages.
// Either way it lives no longer than the conversation.
const readers = new WeakMap<object, Reader>()

const mayHoldCalls = ({ role }: Message): boolean => role === "assistant" || role === "tool"

// A system prompt that is rewritten for each turn changes no call.
const holdSameCalls = (a: Message, b: Message): boolean =>
  (!mayHoldCalls(a) && !mayHoldCalls(b)) || isDeepStrictEqual(a, b)

const canContinue = (reader: Reader, messages: ReadonlyArray<Message>, names: ToolNames): boolean =>
  isDeepStrictEqual(reader.names, names) &&
  reader.read.length <= messages.length &&
  reader.read.every((message, i) => message === messages[i] || holdSameCalls(message, messages[i]!))

const readerFor = (source: object, messages: ReadonlyArray<Message>, names: ToolNames): Reader => {
  const lastKnown = messages.findLast((message) => readers.has(message))
  const candidates = [lastKnown && readers.get(lastKnown), readers.get(source)]
  const found = candidates.find((reader) => reader !== undefined && canContinue(reader, messages, names))
  return found ?? { names, read: [], paramsById: new Map(), history: makeHistory() }
}

const readMessage = ({ history, names, paramsById, read }: Reader, message: Message): void => {
  const parts = mayHoldCalls(message) ? (message.content as ReadonlyArray<Part>) : []
  const calls = []
  for (const { id, isFailure, name = "", params, type } of parts) {
    if (type === "tool-call") paramsById.set(id, params)
    if (type === "tool-result") calls.push(finishedCall(names.get(name) ?? name, paramsById.get(id), !isFailure))
  }
  // Only now, so that a message which cannot be read leaves no half of itself behind.
  calls.forEach(history.append)
  read.push(message)
}

/** User messages are left out: an unattended judge ignores them. */
export const sessionOfPrompt = (source: object, prompt: ReadonlyArray<Message>, names: ToolNames): Session => {
  const messages = prompt.slice(0, prompt.findLastIndex(mayHoldCalls) + 1)
  const reader = readerFor(source, messages, names)
  for (const message of messages.slice(reader.read.length)) readMessage(reader, message)
  readers.set(source, reader)
  if (messages.length > 0) readers.set(messages.at(-1)!, reader)
  return { userMessages: [], toolCalls: reader.history.snapshot() }
}
