// The hook before a call: it judges the call, and opens the step that the hook after the call will settle.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import { Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { configNames } from "../../engine/config/configFile.js"
import { invalidInput } from "../../verbs/failures.js"
import { onFiles, onStore } from "../../workspace/service/attempt.js"
import { textOfFile } from "../../workspace/service/files.js"
import type { Planned } from "../../workspace/steps/plan.js"
import { type Judged, type Proposal, recordProposal } from "../../workspace/steps/proposal.js"
import { maskAfterwards, sharedProjects } from "../../workspace/steps/secrets.js"
import { guardsRead } from "../../engine/secrets/secrets.js"
import { beginWrite, changesIn } from "../../workspace/steps/write.js"
import { historyEnd } from "../../workspace/store/history.js"
import { homeOf } from "../../workspace/store/home.js"
import { beginStep } from "../../workspace/transaction/begin.js"
import { adviceOf, type Refusal } from "../shared/call.js"
import { permitCall } from "../shared/permitCall.js"
import { advisoryText, capped, refusalText } from "../shared/modelText.js"
import { describeCall } from "./describe.js"
import { sessionIn } from "./earlierCalls.js"
import type { Answer, Before, HookCall } from "./events.js"
import { type Hooked, inRoot } from "./hooked.js"
import { paragraphs } from "./payload.js"
import { closeCalls } from "./unfinished.js"
import { needsStepIn, rootsOfCall } from "./root.js"

const longestConfigShown = 16_000

/** Opens a command's step in one root, and gives what there is to say of earlier ones. */
const openCommand = Effect.fnUntraced(function* (hooked: Hooked, planned: Planned, { reach }: Proposal, root: string) {
  const { conversation } = hooked
  const { settings, covenant } = inRoot(hooked, root)
  const home = yield* onStore(() => homeOf(root, settings.transaction?.store))
  const plan = { ...planned.plan, root, doomed: reach.find((each) => each.root === root)?.doomed }
  yield* onStore(() => conversation.addToTurn({ what: "began", root, historyEnd: historyEnd(home) }))
  const file = { kind: "command", id: plan.id, holder: conversation.holder } as const
  const begun = Effect.scoped(beginStep({ ...planned, plan, home }, file, settings.check))
  return (yield* Effect.provideService(begun, Covenant, covenant)).notes
})

/** Opens a permitted call's step, and gives what there is to say of earlier ones. */
const openStep = Effect.fnUntraced(function* (
  hooked: Hooked,
  call: HookCall,
  namedRoots: ReadonlyArray<string>,
  proposal: Proposal,
  { verdict }: Judged
) {
  const { conversation, event, settings } = hooked
  const { findings } = verdict as Blocked
  const planned = { ...proposal.planned, plan: { ...proposal.planned.plan, textFindings: findings } }
  const { plan, home } = planned
  const kind = call.action._tag === "Unknown" && settings.transaction ? "command" : proposal.kind
  const otherRoots = yield* onFiles("cannot find the project", () =>
    namedRoots.filter((root) => needsStepIn(hooked, proposal.reach, root))
  )
  // The call is noted first, so that a step which this process does not live to report can still be found.
  const open = {
    id: call.id,
    root: plan.root,
    kind,
    step: plan.id,
    otherRoots,
    namedRoots,
    findings,
    isOfSubagent: event.agentType !== undefined
  }
  yield* onStore(() => conversation.open(open))
  if (kind === "command") {
    return (yield* Effect.forEach([plan.root, ...otherRoots], (root) =>
      openCommand(hooked, planned, proposal, root)
    )).flat()
  }
  if (kind !== "write") return []
  yield* onStore(() => conversation.addToTurn({ what: "began", root: plan.root, historyEnd: historyEnd(home) }))
  yield* beginWrite(
    proposal.planned,
    changesIn(proposal.input),
    { verdict, isApproved: verdict._tag === "Blocked" },
    conversation.holder
  )
  return []
})

/** Codex reads files with commands, and none runs while the config is broken. The agent needs its text to mend it. */
const brokenConfigFor = (
  refusal: Refusal,
  root: string,
  action: HookCall["action"]
): Effect.Effect<string | undefined, Unjudged> =>
  Effect.gen(function* () {
    if (refusal._tag !== "Blocked" || refusal.fault !== "ConfigInvalid" || action._tag !== "Command") return undefined
    const name = configNames.find((each) => action.command.includes(each))
    const text = name && (yield* onFiles("cannot read the config", () => textOfFile(`${root}/${name}`)))
    return (
      text &&
      `This is the text of ${name}, so that you can mend it:\n${capped(yield* maskAfterwards(root, text, []), longestConfigShown)}`
    )
  })

export const before = (
  hooked: Hooked,
  { call, replaces }: Before
): Effect.Effect<Answer, Unjudged, FileSystem | Path> =>
  Effect.gen(function* () {
    const { action, args, tool } = call
    const { cwd, agentType } = hooked.event
    if (action._tag === "Harmless") return {}
    const [repoRoot, ...otherRoots] = yield* onFiles("cannot find the project", () => rootsOfCall(hooked, call))
    if (action._tag === "Write" && otherRoots.length > 0) {
      return yield* Effect.fail(
        invalidInput(`it changes files in both ${repoRoot} and ${otherRoots[0]}; make one call for each`)
      )
    }
    if (action._tag === "Read" && !guardsRead(yield* sharedProjects, repoRoot, resolve(cwd, action.path))) return {}
    yield* closeCalls(hooked, [call.id, replaces ?? []].flat(), "unused")

    const { settings, covenant } = inRoot(hooked, repoRoot)
    const { configLayer } = settings.check
    const describe = Effect.flatMap(sessionIn(hooked, repoRoot), (session) =>
      describeCall(call, {
        repoRoot,
        configLayer,
        cwd,
        tool,
        session,
        actor: agentType === undefined ? undefined : { agentType }
      })
    )
    const { showsFailures } = hooked.host
    const outcome = yield* permitCall({ covenant, tool, args, describe, showsFailures }, settings, (proposal, judged) =>
      Effect.matchEffect(openStep(hooked, call, otherRoots, proposal, judged), {
        onSuccess: (notes) =>
          Effect.succeed({ _tag: "Permitted", advice: { ...adviceOf(judged.verdict as Blocked), notes } } as const),
        onFailure: (refusal: Refusal) =>
          Effect.as(recordProposal(proposal, refusal), { _tag: "Refused", refusal } as const)
      })
    )
    if (outcome._tag === "Permitted") return { context: advisoryText(outcome.advice) }
    const config = yield* brokenConfigFor(outcome.refusal, repoRoot, action)
    return { refusal: paragraphs(refusalText(outcome), config) }
  })
