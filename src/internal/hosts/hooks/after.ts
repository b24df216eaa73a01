// The hook after a call: it settles the call's step, and masks the call's output.
import * as Effect from "effect/Effect"
import { Covenant } from "../../../Covenant.js"
import { type Blocked, Unjudged, Upheld } from "../../../Verdict.js"
import type { FileChange } from "../../core/request.js"
import { textIn } from "../../engine/secrets/contents.js"
import { onFiles, onStore } from "../../workspace/service/attempt.js"
import { readablePath } from "../../workspace/snapshot/paths.js"
import { provesOnlyReading } from "../../workspace/steps/commands.js"
import { type Planned, planStep } from "../../workspace/steps/plan.js"
import { recordWithoutChanges } from "../../workspace/steps/record.js"
import { recordedContent } from "../../workspace/steps/restore.js"
import { maskAfterwards, secretsOf } from "../../workspace/steps/secrets.js"
import { settleWrite } from "../../workspace/steps/settleWrite.js"
import { type StepRecord, storeVersion } from "../../workspace/store/format.js"
import { homeOf } from "../../workspace/store/home.js"
import { withStoreLock } from "../../workspace/store/lock.js"
import { removeOpen } from "../../workspace/store/openSteps.js"
import { conclude } from "../../workspace/transaction/conclude.js"
import type { Ending } from "../../workspace/transaction/settle.js"
import { resumeStep } from "../../workspace/transaction/step.js"
import { openWatch } from "../../workspace/transaction/watch.js"
import { adviceOf } from "../shared/call.js"
import { advisoryText, refusalText } from "../shared/modelText.js"
import type { OpenCall } from "./conversation.js"
import { addFinished, sessionIn } from "./earlierCalls.js"
import { type After, type Answer, commandInput, type HookCall } from "./events.js"
import { type Hooked, inRoot, isRemovedWorktree } from "./hooked.js"
import { paragraphs } from "./payload.js"
import { rootsOfCall } from "./root.js"

/** The tool's start time is only an estimate, so a change counts as earlier only if it precedes that by this margin. */
const marginMs = 3000

const mayLeaveRunning = ({ call: { action }, isInBackground }: After): boolean =>
  isInBackground === true ||
  (action._tag === "Command" && /(?<![&>|<])&(?![&>])|\b(nohup|setsid)\b/.test(action.command))

const answerFor = (ending: Ending): Answer =>
  ending._tag === "Refused"
    ? { refusal: refusalText({ ...ending, _tag: "RefusedAfter" }) }
    : {
        context: advisoryText({
          ...adviceOf(new Upheld({ advisories: ending.advisories, findings: ending.findings })),
          notes: ending.notes
        })
      }

const earlierSecrets = (
  { home, plan }: Planned,
  record: StepRecord | undefined
): Effect.Effect<Array<FileChange>, Unjudged> =>
  Effect.flatMap(secretsOf(plan.root), ({ isSecretFile }) =>
    onStore(() =>
      (record?.made.files ?? []).flatMap(({ path, from }) => {
        const bytes = from && isSecretFile(readablePath(path)) && recordedContent(home, record!, from)!.bytes()
        return bytes ? { kind: "delete", path: readablePath(path), pre: textIn(Buffer.from(bytes)) ?? "" } : []
      })
    )
  )

const failedAfter = (refusal: Unjudged): Effect.Effect<Answer> =>
  Effect.succeed({ refusal: refusalText({ _tag: "RefusedAfter", refusal, account: "Nothing was undone." }) })

const lostCheckpoint = new Unjudged({ kind: "NotFound", reason: "the checkpoint from before this call is gone" })

/** `secretFiles` gets the secret files as they were before the command, which may have changed or deleted them. */
const settleCommand = Effect.fnUntraced(function* (
  hooked: Hooked,
  after: After,
  open: OpenCall,
  secretFiles: Array<FileChange>
) {
  const { conversation, settings, sentAt } = hooked
  const { approve, check, transaction } = settings
  const { tool, args } = after.call
  const planned = yield* planStep({ ...transaction, ...check, tool })
  const resumed = yield* resumeStep(planned.home, { kind: "command", id: open.step, holder: conversation.holder })
  if (resumed === undefined) return yield* Effect.fail(lostCheckpoint)
  const step = { ...resumed, gitDeadline: planned.gitDeadline }

  const input = { toolCalls: [{ name: tool, args }], subagentSpawns: [], userMessages: [] }
  const session = yield* sessionIn(hooked, open.root)
  const ending = yield* Effect.uninterruptibleMask((restore) =>
    conclude(step, {
      ...check,
      session,
      restore,
      mayBeRemoved: open.root !== hooked.started,
      actedSince: after.durationMs === undefined ? undefined : sentAt - after.durationMs - marginMs,
      approve: approve && ((verdict: Blocked, { changes }) => approve(verdict, { tool, args, input, changes }))
    })
  )
  secretFiles.push(...(yield* earlierSecrets(planned, (ending as Ending).record)))
  // No hook can find the processes that a command has started, so the project is watched for the rest of the turn.
  if (mayLeaveRunning(after)) yield* onStore(() => conversation.addToTurn({ what: "leftRunning", root: open.root }))
  if (yield* onStore(() => conversation.hasLeftRunning(open.root))) {
    yield* Effect.catchAll(withStoreLock(planned.home, openWatch(planned, [])), ({ reason }) =>
      Effect.logWarning(reason)
    )
  }
  return answerFor(ending as Ending)
})

const settle = Effect.fnUntraced(function* (
  hooked: Hooked,
  after: After,
  open: OpenCall,
  secretFiles: Array<FileChange>
) {
  const { check, transaction, conversation } = hooked.settings
  const { tool, action } = after.call
  if (open.kind === "command") return yield* Effect.scoped(settleCommand(hooked, after, open, secretFiles))
  const command = action._tag === "Command" ? action.command : undefined
  const planned = yield* planStep({ ...transaction, ...check, tool, command, conversation })
  if (open.kind !== "write") {
    return yield* Effect.as(
      recordWithoutChanges(planned, "command", new Upheld({ advisories: "", findings: open.findings })),
      {}
    )
  }
  const file = { kind: "write", id: open.step, holder: hooked.conversation.holder } as const
  const refused = yield* settleWrite(planned, file, {
    hasFailed: after.hasFailed,
    check,
    session: yield* sessionIn(hooked, open.root)
  })
  return refused === undefined ? {} : { refusal: refusalText({ ...refused, _tag: "RefusedAfter" }) }
})

/** The first hook leaves no note of a command that it lets pass at once. */
const passedAtOnce = (root: string, { id, tool, action }: HookCall): OpenCall | undefined =>
  action._tag === "Command" && provesOnlyReading(root, commandInput(tool, action.command))
    ? { version: storeVersion, id, root, kind: "reading", step: "", findings: [], isOfSubagent: false }
    : undefined

/** Settles the call's step in one of its roots. */
const settleIn = (
  hooked: Hooked,
  after: After,
  open: OpenCall,
  secretFiles: Array<FileChange>
): Effect.Effect<Answer, Unjudged> =>
  Effect.gen(function* () {
    if (isRemovedWorktree(hooked, open.root)) {
      const file = { kind: "command", id: open.step, holder: hooked.conversation.holder } as const
      yield* onStore(() => removeOpen(homeOf(open.root, hooked.settings.transaction?.store), file))
      return {}
    }
    const own = inRoot(hooked, open.root)
    return yield* Effect.provideService(settle({ ...hooked, ...own }, after, open, secretFiles), Covenant, own.covenant)
  })

export const after = (hooked: Hooked, event: After): Effect.Effect<Answer, Unjudged> =>
  Effect.gen(function* () {
    const { call, output, hasFailed } = event
    const secretFiles: Array<FileChange> = []
    const named = yield* onFiles("cannot find the project", () => rootsOfCall(hooked, call))
    let [root] = named
    const roots = new Set([hooked.started ?? root, ...named])

    // The call may have made a secret file.
    for (const each of roots) (yield* secretsOf(each)).refresh()

    const settled = Effect.gen(function* () {
      const open = yield* onStore(() => hooked.conversation.openCalls([call.id])[0] ?? passedAtOnce(root, call))
      if (open === undefined)
        return call.action._tag === "Harmless" || call.action._tag === "Read" ? {} : yield* Effect.fail(lostCheckpoint)
      root = open.root
      // The folder that this event names may have followed a `cd`, so the first hook's roots are masked too.
      for (const each of [root, ...(open.namedRoots ?? open.otherRoots ?? [])]) {
        if (!roots.has(each)) (yield* secretsOf(each)).refresh()
        roots.add(each)
      }
      // A root that cannot be settled does not hold up the others. The call stays open, so the turn's end reports on it.
      let isSettled = true
      const answerIn = (each: string): Effect.Effect<Answer> =>
        Effect.catchAll(settleIn(hooked, event, { ...open, root: each }, secretFiles), (refusal) => {
          isSettled = false
          return failedAfter(refusal)
        })
      const answers = [yield* answerIn(root)]
      for (const other of open.kind === "command" ? (open.otherRoots ?? []) : []) {
        const { context, refusal } = yield* answerIn(other)
        answers.push({ context: context && `In ${other}:\n${context}`, refusal: refusal && `In ${other}:\n${refusal}` })
      }
      if (isSettled) yield* onStore(() => hooked.conversation.close(call.id))
      const all = (part: "context" | "refusal") => paragraphs(...answers.map((answer) => answer[part]))
      return { context: all("context"), refusal: all("refusal") }
    })
    // The output is masked whatever else goes wrong.
    const answer: Answer = yield* Effect.catchAll(settled, failedAfter)
    const finished = addFinished(hooked, root, call, !hasFailed && answer.refusal === undefined)
    yield* Effect.catchAll(finished, ({ reason }) => Effect.logWarning(reason))
    let masked = output
    for (const each of roots) masked = yield* maskAfterwards(each, masked, each === root ? secretFiles : [])
    return masked === output ? answer : { ...answer, maskedOutput: masked }
  })
