// Reads a conversation's finished tool calls, as evidence for a session. Each check reads only the new entries.
import { AgentDoc, ProviderDoc, type ToolExecutionApi } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import type { Session } from "../../../CovenantInput.js"
import { type FinishedCall, type CallHistory, makeCallHistory } from "../../core/callHistory.js"
import { isString } from "../../core/values.js"
import { oneAtATime } from "../../verbs/slots.js"
import { finishedCall } from "../shared/finishedCall.js"
import type { CallContext } from "./edge.js"
import { earlierFolder, fileTools, namesOfToolPath } from "./filePaths.js"
import { atStart, type Bookmark, type TranscriptPart, readTranscript } from "./transcript.js"

interface Caller {
  readonly repoRoot: string
  /** The folder that the tools work in now. */
  readonly cwd: string | undefined
  readonly api: ToolExecutionApi
  readonly context: CallContext
}

export type SessionReader = (caller: Caller) => Effect.Effect<Session, never, FileSystem | Path>

interface ReadConversation {
  readonly bookmark: Bookmark
  /** The conversation's settings, such as its folder, from just before the bookmark was made. */
  readonly settings: unknown
  readonly history: CallHistory
  /** Counts the reader's reads, up to the one that gave this. */
  readonly readNumber: number
}

type ReadCall = TranscriptPart["calls"][number]

const namesFile = ({ name, args }: Pick<ReadCall, "name" | "args">): boolean =>
  fileTools.has(name) && isString(args.path)

// The harness does not say when a conversation ends, so only the latest are cached. Any other is read from its start.
const conversationsKept = 64

/**
 * Adds `file_path` to a file tool's call. The call is listed once for each name of the file, as a change to it would
 * be.
 */
const forRules = (
  { args, name, succeeded }: ReadCall,
  folder: string,
  repoRoot: string
): Effect.Effect<ReadonlyArray<FinishedCall>, never, FileSystem | Path> =>
  namesFile({ name, args })
    ? Effect.map(namesOfToolPath(repoRoot, folder, args.path as string), (names) =>
        names.map((file_path) => finishedCall(name, { ...args, file_path }, succeeded))
      )
    : Effect.succeed([finishedCall(name, args, succeeded)])

/** Reads the calls that have finished since `known` was read, each with the folder in which it worked. */
const readNewCalls = async (known: ReadConversation | undefined, { api, context, cwd, repoRoot }: Caller) => {
  const settings = await api.snapshot(AgentDoc, api.conversationId, context)
  // Each harness has its own object for the settings, and replaces it on every change. While it stays the same, the
  // storage is the one that was read before, and no call has run in another folder.
  const isUnchanged = settings !== undefined && settings === known?.settings
  const part = await readTranscript(known?.bookmark ?? atStart, isUnchanged, api, context)
  const calls: Array<readonly [ReadCall, string]> = []
  for (const call of part.calls) {
    const earlier = !isUnchanged && namesFile(call) ? await earlierFolder(call.entryId, api, context) : undefined
    calls.push([call, resolve((earlier ?? { cwd }).cwd ?? repoRoot)])
  }
  return { ...part, calls, settings }
}

const asSession = (history: CallHistory): Session => ({ userMessages: [], toolCalls: history.snapshot() })

/** A conversation's id is unique only within one storage. The provider's session id is unique, even for each fork. */
const identityOf = async ({ api, context }: Caller): Promise<string> =>
  `${api.conversationId} ${(await api.snapshot(ProviderDoc, api.conversationId, context))?.sessionId}`

/**
 * Makes a `SessionReader`. User messages are left out, because an unattended judge ignores them. Calls that ask at the
 * same time share a read, if that read began after they asked.
 */
export const makeSessionReader = (): SessionReader => {
  const conversations = new Map<string, ReadConversation>()
  const inTurn = oneAtATime()
  let reads = 0

  const readOn = Effect.fnUntraced(function* (key: string, caller: Caller) {
    const [known, readNumber] = [conversations.get(key), ++reads]
    // The entry is removed while it is extended, so that an interrupted read leaves no half-extended history.
    conversations.delete(key)

    const reading = yield* Effect.promise(() => readNewCalls(known, caller))
    const history = known !== undefined && reading.isContinued ? known.history : makeCallHistory()
    for (const [call, folder] of reading.calls) {
      const calls = yield* forRules(call, folder, caller.repoRoot)
      calls.forEach(history.append)
    }

    conversations.set(key, { bookmark: reading.bookmark, settings: reading.settings, history, readNumber })
    if (conversations.size > conversationsKept) conversations.delete(conversations.keys().next().value!)
    return history
  })

  const historyFor = (key: string, caller: Caller, readsBefore: number) =>
    Effect.suspend(() => {
      const known = conversations.get(key)
      return known !== undefined && known.readNumber > readsBefore ? Effect.succeed(known.history) : readOn(key, caller)
    })

  return (caller) =>
    Effect.suspend(() => {
      const readsBefore = reads
      return Effect.flatMap(
        Effect.promise(() => identityOf(caller)),
        (key) => inTurn(Effect.map(historyFor(key, caller, readsBefore), asSession))
      )
    })
}
