// Puts a session's lists together again from what each entry added, and keeps only those that a later entry continues.
import { type FinishedCall, type History, makeHistory } from "../core/history.js"
import { type Addition, isAddition, type StoredList } from "./format.js"

/** For the hash of each list that is continued, the number of the last entry that does so. */
export type LastUses = Map<string, number>

/** Reads the line as text, which is far quicker than parsing it. A false match only keeps a list for longer. */
export const noteUses = (lastUses: LastUses, line: string, entry: number): void => {
  for (const [, hash] of line.matchAll(/"after"\s*:\s*"([0-9a-f]{64})"/g)) {
    // A copy, since a slice would keep the whole line in memory.
    lastUses.set(Buffer.from(hash!).toString(), entry)
  }
}

interface Conversation {
  readonly items: Array<unknown>
  /** The same items, for tool calls: the verbs accept a history of any size, and do not copy it. */
  readonly history: History | undefined
}

interface Place {
  readonly conversation: Conversation
  readonly length: number
}

export interface Conversations {
  /** The whole list, or `undefined` if its start is not in the log. `hashes` are those of `ListForms`. */
  readonly restore: (
    name: "userMessages" | "toolCalls",
    list: StoredList<unknown>,
    hashes: ReadonlyArray<string>,
    entry: number
  ) => ReadonlyArray<unknown> | undefined
}

const extend = ({ items, history }: Conversation, added: ReadonlyArray<unknown>): void => {
  for (const item of added) {
    items.push(item)
    history?.append(item as FinishedCall)
  }
}

export const makeConversations = (lastUses: LastUses): Conversations => {
  const places = new Map<string, Place>()

  /** A list that continues from the middle of a conversation starts one of its own. */
  const conversationAt = (name: string, place: Place | undefined): Conversation => {
    if (place !== undefined && place.length === place.conversation.items.length) return place.conversation
    const conversation = { items: [], history: name === "toolCalls" ? makeHistory() : undefined }
    extend(conversation, place?.conversation.items.slice(0, place.length) ?? [])
    return conversation
  }

  const continued = (name: string, { after, add }: Addition<unknown>, hashes: ReadonlyArray<string>, entry: number) => {
    const place = after === undefined ? undefined : places.get(after)
    if (after !== undefined && place === undefined) return undefined
    const conversation = conversationAt(name, place)
    extend(conversation, add)
    const { items, history } = conversation
    hashes.forEach((hash, index) => {
      const length = items.length - (hashes.length - 1 - index)
      if ((lastUses.get(hash) ?? 0) > entry) places.set(hash, { conversation, length })
      else places.delete(hash)
    })
    return history?.snapshot() ?? items.slice()
  }

  return { restore: (name, list, hashes, entry) => (isAddition(list) ? continued(name, list, hashes, entry) : list) }
}
