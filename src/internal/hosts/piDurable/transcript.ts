// Reads the finished tool calls from a conversation's entries, starting where an earlier read stopped.
import type { Cursor, EntryId, EntryRecord, JsonObject, ToolExecutionApi } from "@earendil-works/pi-durable"
import { isDeepStrictEqual } from "node:util"
import type { CallContext } from "./edge.js"
import { NestedCallEntry, type StoredCall } from "./nestedCalls.js"

export interface Bookmark {
  /** The last entry that was read. */
  readonly entry: EntryRecord | undefined
  /** The arguments of the calls that had no result yet, by call id. */
  readonly pending: ReadonlyMap<string, JsonObject>
}

export const atStart: Bookmark = { entry: undefined, pending: new Map() }

export interface TranscriptPart {
  readonly calls: ReadonlyArray<StoredCall & { readonly entryId: EntryId }>
  readonly bookmark: Bookmark
  /** False if reading started from the beginning, so that `calls` lists all calls of the conversation. */
  readonly isContinued: boolean
}

// A tool can read entries only inside a commit, which blocks the whole harness. So each commit reads only a few.
const entriesPerCommit = 100

/** `isSameStorage` says that the bookmark was made by this harness, so that it need not be checked. */
export const readTranscript = async (
  from: Bookmark,
  isSameStorage: boolean,
  api: ToolExecutionApi,
  context: CallContext
): Promise<TranscriptPart> => {
  const calls: Array<TranscriptPart["calls"][number]> = []
  const pending = new Map(from.pending)
  const take = (entry: EntryRecord) => {
    for (const message of entry.model ?? []) {
      if (message.role === "toolResult") {
        const args = pending.get(message.toolCallId) ?? {}
        pending.delete(message.toolCallId)
        calls.push({ name: message.toolName, args, succeeded: !message.isError, entryId: entry.id })
      } else if (message.role === "assistant") {
        for (const part of message.content) {
          if (part.type === "toolCall") pending.set(part.id, part.arguments as JsonObject)
        }
      }
    }
    if (NestedCallEntry.is(entry)) calls.push({ ...entry.data, entryId: entry.id })
  }

  const query = {
    conversationId: api.conversationId,
    order: "ascending",
    ...(from.entry && { minEntryId: (from.entry.id + (isSameStorage ? 1 : 0)) as EntryId })
  } as const
  let last = from.entry
  let cursor: Cursor | undefined
  do {
    const { items, next } = await api.commit((tx) => tx.scanEntries(query, entriesPerCommit, cursor), context)
    // Entries never change. If the bookmarked entry differs, the storage was copied or restored, and is read afresh.
    const startsAtBookmark = cursor === undefined && from.entry !== undefined && !isSameStorage
    if (startsAtBookmark && !isDeepStrictEqual(items[0], from.entry))
      return readTranscript(atStart, false, api, context)
    items.slice(startsAtBookmark ? 1 : 0).forEach(take)
    last = items.at(-1) ?? last
    cursor = next
  } while (cursor !== undefined)
  return { calls, bookmark: { entry: last, pending }, isContinued: from.entry !== undefined }
}
