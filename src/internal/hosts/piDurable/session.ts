// A conversation's finished tool calls, as session evidence.
import {
  type Cursor,
  defineEntry,
  type EntryRecord,
  type JsonObject,
  type ToolExecutionApi
} from "@earendil-works/pi-durable"
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Session } from "../../../CovenantInput.js"
import type { CallContext } from "./edge.js"

type FinishedCall = { readonly name: string; readonly args: JsonObject; readonly succeeded: boolean }

// Stored in users' transcripts: the kind and these fields are fixed for good.
const NestedCallEntry = defineEntry<FinishedCall>("polydeukes.nested-call")

/** The harness forgets a nested call when its caller ends. This entry keeps it, unseen by the model. */
export const recordIfNested = async (
  call: FinishedCall,
  api: ToolExecutionApi,
  context: CallContext
): Promise<void> => {
  const input = (await api.getTask(api.taskId, context))?.input
  if (Predicate.hasProperty(input, "kind") && input.kind === "nested") {
    await api.commit((tx) => tx.appendEntry(NestedCallEntry, api.conversationId, { data: call }), context)
  }
}

// A tool reads entries only inside a commit, which holds up the whole harness, so each commit reads a few.
const entriesPerCommit = 100

const finishedCalls = async (api: ToolExecutionApi, context: CallContext): Promise<Array<FinishedCall>> => {
  const calls: Array<FinishedCall> = []
  const pending = new Map<string, JsonObject>()
  const take = (entry: EntryRecord) => {
    for (const message of entry.model ?? []) {
      if (message.role === "toolResult") {
        calls.push({ name: message.toolName, args: pending.get(message.toolCallId) ?? {}, succeeded: !message.isError })
      } else if (message.role === "assistant") {
        for (const part of message.content)
          if (part.type === "toolCall") pending.set(part.id, part.arguments as JsonObject)
      }
    }
    if (NestedCallEntry.is(entry)) calls.push(entry.data)
  }
  const query = { conversationId: api.conversationId, order: "ascending" } as const
  let cursor: Cursor | undefined
  do {
    const page = await api.commit((tx) => tx.scanEntries(query, entriesPerCommit, cursor), context)
    page.items.forEach(take)
    cursor = page.next
  } while (cursor !== undefined)
  // One `-0` from the model would otherwise make every later input invalid.
  return JSON.parse(JSON.stringify(calls)) as typeof calls
}

const fileTools = new Set(["read", "write", "edit"])

/**
 * User messages are left out: an unattended judge ignores them. A built-in file tool's `path` is spelled as the model
 * pleased, so `file_path` gives it as rules see their target.
 */
export const sessionOf: (
  repoRoot: string,
  cwd: string | undefined,
  api: ToolExecutionApi,
  context: CallContext
) => Effect.Effect<Session, unknown, FileSystem | Path> = Effect.fnUntraced(function* (repoRoot, cwd, api, context) {
  const [fs, path] = [yield* FileSystem, yield* Path]
  const roots = [repoRoot, yield* fs.realPath(repoRoot)]
  const targetOf = (spelled: string): string => {
    const names = roots.map((root) => path.relative(root, path.resolve(cwd ?? root, spelled.replace(/^@/, ""))))
    return names.find((name) => !name.startsWith("../")) ?? names[1]!
  }
  const toolCalls = (yield* Effect.promise(() => finishedCalls(api, context))).map((call) =>
    fileTools.has(call.name) && Predicate.isString(call.args.path)
      ? { ...call, args: { ...call.args, file_path: targetOf(call.args.path) } }
      : call
  )
  return { userMessages: [], toolCalls }
})
