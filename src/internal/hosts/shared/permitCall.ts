// Every call under every host gets its permission here. Any failure along the way is a refusal.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { isDeepStrictEqual } from "node:util"
import { Covenant } from "../../../Covenant.js"
import { isApproved } from "../../verbs/approval.js"
import { withHostDeadline } from "../../verbs/hostDeadline.js"
import { recordApproval } from "../../verbs/receipts.js"
import { onFiles } from "../../workspace/service/attempt.js"
import { takeWriteLock } from "../../workspace/service/writeLock.js"
import { type Judged, judgeProposal, type Proposal, propose, recordProposal } from "../../workspace/steps/proposal.js"
import { sharedProjects } from "../../workspace/steps/secrets.js"
import { soleFileOf } from "../../workspace/steps/soleFile.js"
import type { Call, Refusal, Stopped } from "./call.js"
import { refusalOf } from "./faults.js"
import { withOwnFindings } from "../../workspace/steps/ownFindings.js"
import { printedSecrets } from "./printedSecrets.js"
import type { Settings } from "./settings.js"

type Asked<E, R> = Pick<
  Call<unknown, E, R>,
  "covenant" | "tool" | "args" | "describe" | "writesOnly" | "isTrial" | "whenOutdated"
> & {
  /** The host lets nobody mask the output of a command that fails. */
  readonly showsFailures?: boolean
}

interface Attempt extends Judged {
  readonly proposal: Proposal
  /** The call is Upheld, or is exactly the one to which a person has said yes. */
  readonly isPermitted: boolean
  /** The call has changed since a person said yes to it. */
  readonly isOutdated: boolean
  readonly endInOrder: Effect.Effect<void>
}

/** Describes and judges. A write keeps the write lock until `scope` closes, so that its files stay as described. */
const attempt = <R>(
  call: Asked<unknown, R>,
  settings: Settings,
  scope: Scope.Scope,
  approved: Attempt | undefined
): Effect.Effect<Attempt, unknown, R> =>
  Effect.gen(function* () {
    const { repoRoot, timeout } = settings.check
    const lock = yield* Scope.make()
    yield* Scope.addFinalizer(scope, Scope.close(lock, Exit.void))
    const soleFile = yield* soleFileOf(settings.check, approved === undefined ? call.writesOnly : undefined)
    const { judgeInOrder, endInOrder } = yield* Scope.extend(takeWriteLock(repoRoot, timeout, soleFile), lock)
    const input = yield* withHostDeadline(Effect.catchAllDefect(call.describe, Effect.fail), timeout)
    const proposal = yield* propose(call.tool, input, settings)
    // Only a write keeps the lock, so that a long command holds up nobody.
    if (proposal.kind !== "write") yield* Scope.close(lock, Exit.void)

    if (approved !== undefined && isDeepStrictEqual(approved.proposal.input.toolCalls, proposal.input.toolCalls)) {
      yield* recordApproval(approved.receipts)
      return { ...approved, proposal, isPermitted: true, isOutdated: false }
    }
    const isOutdated = approved !== undefined
    if (isOutdated && call.whenOutdated !== undefined) return { ...approved, isOutdated }
    const projects = yield* sharedProjects
    const printed = yield* onFiles("cannot read the secret files", () =>
      printedSecrets(projects, proposal.planned.plan.root, proposal.input, call.showsFailures ?? false)
    )
    const covenant = withOwnFindings(call.covenant, () => printed)
    const judged = yield* judgeInOrder(Effect.provideService(judgeProposal(proposal, settings), Covenant, covenant))
    return { ...judged, proposal, isPermitted: judged.verdict._tag === "Upheld", isOutdated, endInOrder }
  })

// A file that changes during every question would otherwise keep a person answering for ever.
const maxQuestions = 5

/** Runs `use` once the call is permitted. If it is Blocked, a person is asked, with no lock held and no deadline. */
export const permitCall = <A, E, R>(
  call: Asked<E, R>,
  settings: Settings,
  use: (proposal: Proposal, judged: Judged) => Effect.Effect<A, E>
): Effect.Effect<A | Stopped, E, R> =>
  Effect.gen(function* () {
    const { tool, args, isTrial, whenOutdated } = call
    let approved: Attempt | undefined
    for (let questions = 0; ; questions++) {
      const result = yield* Effect.scopedWith((scope) =>
        Effect.matchEffect(attempt(call, settings, scope, approved), {
          onFailure: (error) =>
            Effect.succeed({ ended: { _tag: "Refused", refusal: refusalOf(tool, error) } as Stopped }),
          onSuccess: (made): Effect.Effect<{ readonly ended: A } | Attempt, E> => {
            if (made.isOutdated && whenOutdated !== undefined) return whenOutdated
            if (!made.isPermitted) return Effect.as(made.endInOrder, made)
            return Effect.flatMap(use(made.proposal, made), (ended) => Effect.as(made.endInOrder, { ended }))
          }
        })
      )
      if ("ended" in result) return result.ended
      const { proposal, verdict, notes } = result
      const mayAsk = verdict._tag === "Blocked" && questions < maxQuestions
      if (!mayAsk || !(yield* isApproved(settings.approve, verdict, { tool, args, input: proposal.input }))) {
        if (!isTrial) yield* recordProposal(proposal, verdict)
        return { _tag: "Refused", refusal: verdict as Refusal, notes }
      }
      approved = result
    }
  })
