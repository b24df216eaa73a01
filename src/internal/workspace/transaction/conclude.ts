// Judges what an action did, asks a person if need be, and keeps or undoes it.
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { type Approve, isApproved } from "../../verbs/approval.js"
import { recordApproval } from "../../verbs/receipts.js"
import { approvalKey } from "../authorship/edit.js"
import { onFiles } from "../service/attempt.js"
import { type Lock, withStoreLock } from "../store/lock.js"
import type { Call } from "./models.js"
import { closeRemoved, hasLostWorktree } from "./removed.js"
import type { Asking } from "./review/judge.js"
import { review, type Review, type Reviewing, reviewingOf } from "./review/review.js"
import { changeOf, type Ending, keep, oneForEachFile, refuse, type Refused } from "./settle.js"
import type { Step } from "./step.js"

export interface Concluding<R> extends Asking, Pick<Reviewing, "actedSince"> {
  readonly approve?: Approve<Call, R> | undefined
  /** The changes to which a person has said yes already. */
  readonly approved?: Review | undefined
  /** The root is another worktree than the one in which the agent works, so the action may remove it. */
  readonly mayBeRemoved?: boolean | undefined
  readonly turn?: Lock | undefined
  /** Makes a wait interruptible, if the caller is. */
  readonly restore: <A, E, R2>(wait: Effect.Effect<A, E, R2>) => Effect.Effect<A, E, R2>
}

/** A person has not answered yet. The step's changes were undone meanwhile, so that another step could run. */
export interface SetAside {
  readonly _tag: "SetAside"
  readonly question: Fiber.Fiber<boolean>
  readonly asked: Review
  readonly refused: Refused
}

/** After an interruption, a git that takes longer than this is stopped, and the step stays pending. */
const graceForGit = "1 second"

/** Runs to its end even if the caller is interrupted, since a half-judged step would leave forbidden changes. */
const shielded = <A, R>(
  { restore }: Concluding<unknown>,
  reviewing: Reviewing,
  work: (reviewing: Reviewing) => Effect.Effect<A, Unjudged, R>
): Effect.Effect<A, Unjudged, R> =>
  Effect.gen(function* () {
    const interrupted = yield* Deferred.make<void>()
    const giveUp = Deferred.await(interrupted).pipe(
      Effect.zipRight(Effect.sleep(graceForGit)),
      Effect.zipRight(Effect.interrupt)
    )
    const gitOf: Reviewing["gitOf"] = (place) => (args, input) =>
      Effect.raceFirst(reviewing.gitOf(place)(args, input), giveUp)
    const fiber = yield* Effect.forkDaemon(Effect.interruptible(work({ ...reviewing, gitOf })))
    yield* Effect.exit(restore(Fiber.await(fiber)))
    yield* Deferred.succeed(interrupted, undefined)
    return yield* Effect.flatten(Fiber.await(fiber))
  })

const callFor = ({ plan }: Step, asked: Review): Call => ({
  tool: plan.tool,
  changes: oneForEachFile(asked).map((edit) => ({
    ...changeOf(edit),
    pre: edit.before?.text(),
    post: edit.after?.text()
  }))
})

export const conclude = <R>(
  step: Step,
  concluding: Concluding<R>
): Effect.Effect<Ending | SetAside, Unjudged, R | Covenant> =>
  Effect.gen(function* () {
    const { approve, restore, turn } = concluding
    let { approved } = concluding
    if (concluding.mayBeRemoved && (yield* onFiles("cannot read the project", () => hasLostWorktree(step)))) {
      return yield* closeRemoved(step)
    }

    /** Gives the review itself, if a person is to be asked about it. */
    const settle = (mayAsk: boolean, overruling?: Unjudged) => {
      const keys = new Set(approved?.attributed!.edits.map(approvalKey))
      return shielded(
        concluding,
        { ...reviewingOf(step, concluding), approved: keys, actedSince: concluding.actedSince },
        (reviewing) =>
          withStoreLock(
            step.home,
            Effect.flatMap(review(step, reviewing), (reviewed): Effect.Effect<Ending | Review, never, Covenant> => {
              const verdict = overruling ?? reviewed.verdict
              if (verdict._tag === "Upheld") return keep(step, reviewed, approved !== undefined)
              const isQuestion = mayAsk && verdict._tag === "Blocked"
              return isQuestion ? Effect.succeed(reviewed) : refuse(step, { ...reviewed, verdict }, reviewing)
            })
          )
      )
    }

    for (;;) {
      const asked = yield* settle(approve !== undefined)
      if ("_tag" in asked) return asked
      const ask = Effect.flatMap(
        onFiles("cannot tell what changed", () => callFor(step, asked)),
        (call) => isApproved(approve, asked.verdict as Blocked, call)
      )
      const question = yield* Effect.fork(Effect.interruptible(Effect.orElseSucceed(ask, () => false)))
      const answered = Effect.map(Fiber.await(question), (exit) => Exit.isSuccess(exit) && exit.value)
      const wanted = Effect.as(turn?.wanted ?? Effect.never, "wanted" as const)
      const answer = yield* Effect.exit(
        restore(Effect.raceFirst(Effect.interruptible(answered), Effect.interruptible(wanted)))
      )

      const isYes = Exit.isSuccess(answer) && answer.value === true
      const unlogged = isYes
        ? yield* Effect.catchAll(Effect.as(recordApproval(asked.receipts), undefined), Effect.succeed)
        : undefined
      if (isYes && unlogged === undefined) {
        approved = asked
        continue
      }
      const ending = (yield* settle(false, unlogged)) as Ending
      if (Exit.isSuccess(answer) && answer.value === "wanted" && ending._tag === "Refused" && ending.record) {
        return { _tag: "SetAside", question, asked, refused: ending }
      }
      yield* Fiber.interrupt(question)
      return ending
    }
  })
