// Every call under every host gets its permission here. Any failure along the way is a refusal.
import * as Effect from "effect/Effect"
import { isDeepStrictEqual } from "node:util"
import { Covenant } from "../../../Covenant.js"
import type { Unjudged } from "../../../Verdict.js"
import { isApproved } from "../../verbs/approval.js"
import { withHostDeadline } from "../../verbs/hostDeadline.js"
import { recordApproval } from "../../verbs/receipts.js"
import { withWriteLock, type WriteLock } from "../../workspace/service/writeLock.js"
import { type Judged, judgeProposal, type Proposal, propose, recordProposal } from "../../workspace/steps/proposal.js"
import { soleFileOf } from "../../workspace/steps/soleFile.js"
import type { Call, Refusal, Stopped } from "./call.js"
import { refusalOf } from "./faults.js"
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
}

const judge = (call: Asked<unknown, unknown>, settings: Settings, proposal: Proposal): Effect.Effect<Judged> =>
  Effect.provideService(
    judgeProposal(proposal, settings, (projects) =>
      printedSecrets(projects, proposal.planned.plan.root, proposal.input, call.showsFailures ?? false)
    ),
    Covenant,
    call.covenant
  )

/** Describes and judges. A write keeps the write lock, so that its files stay as described. */
const attempt = <R>(
  call: Asked<unknown, R>,
  settings: Settings,
  lock: WriteLock,
  approved: Attempt | undefined
): Effect.Effect<Attempt, unknown, R> => {
  const described = withHostDeadline(Effect.catchAllDefect(call.describe, Effect.fail), settings.check.timeout)
  const proposed = Effect.flatMap(Effect.zipRight(lock.take, described), (input) => propose(call.tool, input, settings))
  return Effect.flatMap(proposed, (proposal): Effect.Effect<Attempt, Unjudged> => {
    // Only a write keeps the lock, so that a long command holds up nobody.
    if (proposal.kind !== "write") lock.leave()

    if (approved !== undefined && isDeepStrictEqual(approved.proposal.input.toolCalls, proposal.input.toolCalls))
      return Effect.as(recordApproval(approved.receipts), {
        ...approved,
        proposal,
        isPermitted: true,
        isOutdated: false
      })
    const isOutdated = approved !== undefined
    if (isOutdated && call.whenOutdated !== undefined) return Effect.succeed({ ...approved, isOutdated })
    return Effect.map(lock.judgeInOrder(judge(call, settings, proposal)), (judged) => ({
      ...judged,
      proposal,
      isPermitted: judged.verdict._tag === "Upheld",
      isOutdated
    }))
  })
}

// A file that changes during every question would otherwise keep a person answering for ever.
const maxQuestions = 5

/** Runs `use` once the call is permitted. If it is Blocked, a person is asked, with no lock held and no deadline. */
export const permitCall = <A, E, R>(
  call: Asked<E, R>,
  settings: Settings,
  use: (proposal: Proposal, judged: Judged) => Effect.Effect<A, E>
): Effect.Effect<A | Stopped, E, R> => {
  const { tool, args, isTrial, whenOutdated } = call
  const { repoRoot, timeout } = settings.check
  type Round = { readonly ended: A | Stopped } | Attempt

  const underLock = (lock: WriteLock, approved: Attempt | undefined): Effect.Effect<Round, E, R> =>
    Effect.matchEffect(attempt(call, settings, lock, approved), {
      onFailure: (error) => Effect.succeed<Round>({ ended: { _tag: "Refused", refusal: refusalOf(tool, error) } }),
      onSuccess: (made): Effect.Effect<Round, E> => {
        if (made.isOutdated && whenOutdated !== undefined) return whenOutdated
        if (!made.isPermitted) return Effect.as(lock.endInOrder, made)
        return Effect.flatMap(use(made.proposal, made), (ended) => Effect.as(lock.endInOrder, { ended }))
      }
    })

  const askOrRefuse = (refused: Attempt, questions: number): Effect.Effect<A | Stopped, E, R> =>
    Effect.gen(function* () {
      const { proposal, verdict, notes } = refused
      const mayAsk = verdict._tag === "Blocked" && questions < maxQuestions
      if (mayAsk && (yield* isApproved(settings.approve, verdict, { tool, args, input: proposal.input })))
        return yield* round(refused, questions + 1)
      if (!isTrial) yield* recordProposal(proposal, verdict)
      return { _tag: "Refused", refusal: verdict as Refusal, notes }
    })

  const round = (approved: Attempt | undefined, questions: number): Effect.Effect<A | Stopped, E, R> =>
    soleFileOf(settings.check, approved === undefined ? call.writesOnly : undefined).pipe(
      Effect.flatMap((soleFile) => withWriteLock(repoRoot, timeout, soleFile, (lock) => underLock(lock, approved))),
      Effect.flatMap((result) => ("ended" in result ? Effect.succeed(result.ended) : askOrRefuse(result, questions)))
    )

  return round(undefined, 0)
}
