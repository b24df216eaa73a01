import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { checkChangeSet, checkCovenant, type Covenant, type Options, verdict } from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import type { Unjudged, Verdict } from "../../Verdict.js"
import { invalidInput } from "../verbs/failures.js"
import { versionsNote } from "../verbs/fileVersions.js"
import type { Verified } from "./chain.js"
import { type Conversations, type LastUses, makeConversations, noteUses } from "./conversations.js"
import type { ReplayLogError } from "./error.js"
import { hasAdditions, storedSessionIn, type StoredCheck, withLists } from "./format.js"
import { type LogSource, verifiedEntries } from "./reader.js"
import { makeAmender } from "./redact/rejudging.js"
import { relocate, rootsOf } from "./roots.js"
import { restoredVerdict } from "./stored.js"

/**
 * One recorded check, judged again.
 *
 * @since 0.1.0
 * @category models
 */
export interface Rejudged {
  /** The entry's number in the log, counted from 1. */
  readonly entry: number
  /** A label for people: the first tool call with its path or command, or `diff`. */
  readonly subject: string
  readonly recorded: Verdict
  readonly current: Verdict
}

const subjectOf = (request: StoredCheck): string => {
  if (!("input" in request)) return "diff"
  const [call] = request.input.toolCalls
  if (call === undefined) return "no tool call"
  const target = call.fileChange?.path ?? Object.values(call.args ?? {}).find((arg) => typeof arg === "string")
  return target === undefined ? call.name : `${call.name} ${target}`
}

/** Reads the log an extra time, to learn when each conversation can be dropped from memory. */
const conversationsIn = <E, R>({ lines }: LogSource<E, R>): Effect.Effect<Conversations, E | ReplayLogError, R> =>
  Effect.gen(function* () {
    const lastUses: LastUses = new Map()
    let entry = 0
    yield* Stream.runForEach(lines, (line) => Effect.sync(() => noteUses(lastUses, line, ++entry)))
    return makeConversations(lastUses)
  })

const withWholeLists = (request: StoredCheck, { forms, number }: Verified, conversations: Conversations) => {
  const [userMessages, toolCalls] = (["userMessages", "toolCalls"] as const).map((name) =>
    conversations.restore(name, storedSessionIn(request)![name], forms!.lists![name].hashes, number)
  )
  return userMessages && toolCalls && withLists(request, { userMessages, toolCalls })
}

const judge = (request: StoredCheck, options: Options): Effect.Effect<Verdict, never, Covenant> => {
  if ("input" in request) return verdict(checkCovenant({ ...options, input: request.input as CovenantInput }))
  const { files } = request
  const diff = "diff" in request ? request.diff : Buffer.from(request.diffBase64url, "base64url")
  if (files === undefined) return verdict(checkChangeSet({ ...options, diff }))
  return Effect.flatMap(versionsNote(diff, options.configLayer, files), (note) =>
    verdict(checkChangeSet({ ...options, diff: Buffer.concat([Buffer.from(diff), Buffer.from(note)]) }))
  )
}

/** Fails if the config does not load. Every check would be Blocked, which would look like "still Blocked". */
const unlessConfigIsBroken = (current: Verdict): Effect.Effect<Verdict, Unjudged> =>
  current._tag === "Blocked" && (current.fault === "ConfigMissing" || current.fault === "ConfigInvalid")
    ? Effect.fail(invalidInput(current.reason))
    : Effect.succeed(current)

export const rejudgeEntries = <E, R>(
  source: LogSource<E, R>,
  { repoRoot, configLayer }: Pick<Options, "repoRoot" | "configLayer">
): Stream.Stream<Rejudged, E | ReplayLogError | Unjudged, R | Covenant> =>
  Stream.suspend(() => {
    const roots = rootsOf(repoRoot)
    const amend = makeAmender(roots[0])
    let conversations: Conversations | undefined
    let hasChecks = false

    const judgeAgain = Effect.fnUntraced(function* (stored: StoredCheck, verified: Verified) {
      const request = hasAdditions(storedSessionIn(stored))
        ? withWholeLists(stored, verified, (conversations ??= yield* conversationsIn(source)))
        : stored
      if (request === undefined) return invalidInput("the start of its history was not found in the log")
      const options = { repoRoot, enforce: request.enforce, configLayer: configLayer ?? request.configLayer }
      return yield* Effect.flatMap(judge(request, options), unlessConfigIsBroken)
    })

    const rejudge = Effect.fnUntraced(function* (verified: Verified) {
      const { entry, number } = verified
      if (entry.type !== "check") return []
      hasChecks = true
      const { request, outcome } = relocate(entry, entry.context.roots, roots)
      const judged = yield* judgeAgain(request, verified)
      const current = amend({ ...entry, request, outcome }, judged, configLayer ?? request.configLayer)
      return [{ entry: number, subject: subjectOf(request), recorded: restoredVerdict(outcome), current }]
    })

    // The judge reports a broken config only in a verdict. So if the log has no checks, an empty diff is judged.
    const askOnce = Effect.flatMap(verdict(checkChangeSet({ repoRoot, configLayer, diff: "" })), unlessConfigIsBroken)
    const ending = Effect.suspend(() => (hasChecks ? Effect.succeed([]) : Effect.as(askOnce, [])))

    return Stream.flattenIterables(
      Stream.concat(Stream.mapEffect(verifiedEntries(source), rejudge), Stream.fromEffect(ending))
    )
  })
