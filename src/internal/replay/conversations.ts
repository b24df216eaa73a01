// Rebuilds a session's lists from the items that each entry added. A list stays in memory only while a later entry
// continues it.
import { type FinishedCall, type CallHistory, makeCallHistory } from "../core/callHistory.js"
import { type Addition, isAddition, type StoredList } from "./format.js"

/** Maps the hash of each list that is continued to the number of the last entry that continues it. */
export type LastUses = Map<string, number>

/**
 * Searches the line as text, which is far quicker than parsing it. A false match only keeps a list in memory longer.
 */
export const noteUses = (lastUses: LastUses, line: string, entry: number): void => {
  for (const [, hash] of line.matchAll(/"after"\s*:\s*"([0-9a-f]{64})"/g)) {
    // The hash is copied, because a slice of the line would keep the whole line in memory.
    lastUses.set(Buffer.from(hash!).toString(), entry)
  }
}

interface RebuiltList {
  readonly items: Array<unknown>
  /** For tool calls, the same items as a call history. The verbs accept that at any size, and do not copy it. */
  readonly history: CallHistory | undefined
}

interface ListPosition {
  readonly conversation: RebuiltList
  readonly length: number
}

export interface Conversations {
  /** Returns the whole list, or `undefined` if its start is not in the log. `hashes` come from `ListForms`. */
  readonly restore: (
    name: "userMessages" | "toolCalls",
    list: StoredList<unknown>,
    hashes: ReadonlyArray<string>,
    entry: number
  ) => ReadonlyArray<unknown> | undefined
}

const extend = ({ items, history }: RebuiltList, added: ReadonlyArray<unknown>): void => {
  for (const item of added) {
    items.push(item)
    history?.append(item as FinishedCall)
  }
}

export const makeConversations = (lastUses: LastUses): Conversations => {
  const places = new Map<string, ListPosition>()

  /** A list that continues from the middle of a conversation becomes a new conversation. */
  const conversationAt = (name: string, place: ListPosition | undefined): RebuiltList => {
    if (place !== undefined && place.length === place.conversation.items.length) return place.conversation
    const conversation = { items: [], history: name === "toolCalls" ? makeCallHistory() : undefined }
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
