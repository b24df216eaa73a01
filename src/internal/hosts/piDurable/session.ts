// A conversation's finished tool calls, as session evidence. Each check reads only the entries that are new.
import { ProviderDoc, type ToolExecutionApi } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import type { Session } from "../../../CovenantInput.js"
import { type FinishedCall, type History, makeHistory } from "../../core/history.js"
import { isString } from "../../core/values.js"
import { finishedCall } from "../shared/finishedCall.js"
import type { CallContext } from "./edge.js"
import { earlierFolder, fileTools, judgedNames } from "./filePaths.js"
import { atStart, type Bookmark, type Reading, readTranscript } from "./transcript.js"

interface Caller {
  readonly repoRoot: string
  /** The folder that the tools work in now. */
  readonly cwd: string | undefined
  readonly api: ToolExecutionApi
  readonly context: CallContext
}

export type SessionReader = (caller: Caller) => Effect.Effect<Session, never, FileSystem | Path>

interface Progress {
  readonly bookmark: Bookmark
  readonly history: History
}

// The harness does not say when a conversation is over. One that is dropped here is read again from its start.
const conversationsKept = 64

/** A file tool's call gains `file_path`, and counts once under each of the file's names, as a change to it does. */
const forRules = Effect.fnUntraced(function* (
  { args, entryId, name, succeeded }: Reading["calls"][number],
  { api, context, cwd, repoRoot }: Caller
) {
  if (!fileTools.has(name) || !isString(args.path)) return [finishedCall(name, args, succeeded)]
  const earlier = yield* Effect.promise(() => earlierFolder(entryId, api, context))
  const folder = resolve((earlier ?? { cwd }).cwd ?? repoRoot)
  const names = yield* judgedNames(repoRoot, folder, args.path)
  return names.map((file_path) => finishedCall(name, { ...args, file_path }, succeeded))
})

/** Conversation ids repeat from one storage to the next. The provider's id does not, and each fork has its own. */
const identityOf = async ({ api, context }: Caller): Promise<string> =>
  `${api.conversationId} ${(await api.snapshot(ProviderDoc, api.conversationId, context))?.sessionId}`

/** User messages are left out: an unattended judge ignores them. */
export const makeSessionReader = (): SessionReader => {
  const conversations = new Map<string, Progress>()
  return Effect.fnUntraced(function* (caller) {
    const key = yield* Effect.promise(() => identityOf(caller))
    // It is taken out while it is extended, so that a reading beside this one cannot add the same calls to it.
    const known = conversations.get(key)
    conversations.delete(key)

    const reading = yield* Effect.promise(() => readTranscript(known?.bookmark ?? atStart, caller.api, caller.context))
    const history = known !== undefined && reading.isContinued ? known.history : makeHistory()
    for (const call of reading.calls) {
      const calls: ReadonlyArray<FinishedCall> = yield* forRules(call, caller)
      calls.forEach(history.append)
    }

    conversations.set(key, { bookmark: reading.bookmark, history })
    if (conversations.size > conversationsKept) conversations.delete(conversations.keys().next().value!)
    return { userMessages: [], toolCalls: history.snapshot() }
  })
}
