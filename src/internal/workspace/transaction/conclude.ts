// Judges what an action did, asks a person if need be, and keeps or undoes it.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { isApproved, recordApproval } from "../../verbs/approval.js"
import type { Plan } from "./checkpoint.js"
import { approvalKey } from "./edit.js"
import type { Open } from "./journal.js"
import { onFiles, withAccount } from "./judge.js"
import { type Lock, untilWanted } from "./lock.js"
import type { Call, Options } from "./models.js"
import { observe, type Observed } from "./observe.js"
import { review, type Review } from "./review.js"
import { sparedTexts } from "./spared.js"
import { undo } from "./undo.js"

export type Restore = <A, E, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

export type Refusal = Blocked | Unjudged

export type Judged = Extract<Review, { observed: Observed }>

export interface Setup<R> {
  readonly options: Options<R>
  readonly plan: Omit<Plan, "id">
  readonly home: string
  readonly approved: Set<string>
  /** Makes a step interruptible, if the caller is. */
  readonly restore: Restore
}

/** A question that is still open. Its changes were undone, so that another transaction could have the root. */
export interface SetAside {
  readonly question: Fiber.Fiber<boolean>
  readonly asked: Judged
  readonly keptId: string
  readonly refusal: Refusal
}

/** Runs to its end even in an interrupted fiber, while the deadlines inside it still work. */
export const shielded = <A, E, R>(self: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.flatMap(Effect.forkDaemon(Effect.interruptible(self)), Fiber.join)

/** `shown` is what a person was asked about, since when the tree may have changed again. */
const takeBack = <R>({ options }: Setup<R>, open: Open, reviewed: Review, shown: Observed | undefined) =>
  Effect.gen(function* () {
    if (options.reportOnly) {
      yield* onFiles("cannot use the store", open.settle)
      return {
        account: "Nothing was undone, since this transaction only reports.",
        isComplete: true,
        keptId: undefined
      }
    }
    // If this look fails, so does the one in `undo`, which reports it.
    const observed =
      (shown === undefined && reviewed.observed) || (yield* Effect.promise(() => observe(open).catch(() => undefined)))
    const spared = observed && (yield* shielded(sparedTexts(open, observed, shown, options)))
    return yield* Effect.promise(() => undo(open, observed, spared))
  })

export const acceptYes = <R>({ approved }: Setup<R>, asked: Judged): Effect.Effect<void, Unjudged> =>
  Effect.map(Effect.forEach(asked.refusals, recordApproval), () => {
    approved.clear()
    for (const edit of asked.edits) approved.add(approvalKey(edit))
  })

const callFor = (tool: string, { edits }: Judged): Call => ({
  tool,
  changes: edits.map(({ path, kind, committed, pre, post }) => ({ path, kind, committed, pre, post }))
})

/** Judges until the changes are kept, undone or set aside. */
export const conclude = <R>(
  setup: Setup<R>,
  open: Open,
  lock: Lock,
  mayAsk: boolean
): Effect.Effect<Judged | SetAside, Refusal, R | Covenant> =>
  Effect.gen(function* () {
    const { options, approved, restore } = setup
    const { approve, executable, timeout, session } = options
    let firstShown: Observed | undefined
    for (;;) {
      const reviewed = yield* shielded(
        review(open, { executable, timeout, session, approved, keepsText: approve !== undefined })
      )
      const refuse = (refusal: Refusal) =>
        Effect.flatMap(takeBack(setup, open, reviewed, firstShown), ({ account }) =>
          Effect.fail(withAccount(refusal, account))
        )
      if (reviewed.observed === undefined) return yield* refuse(reviewed.refusal)
      const { refusal } = reviewed
      if (refusal === undefined) return yield* Effect.as(onFiles("cannot use the store", open.settle), reviewed)
      if (!mayAsk || approve === undefined || refusal.fault !== undefined) return yield* refuse(refusal)

      firstShown ??= reviewed.observed
      const question = yield* Effect.fork(
        Effect.interruptible(isApproved(approve, refusal, callFor(open.plan.tool, reviewed)))
      )
      const wanted = Effect.as(
        Effect.promise((signal) => untilWanted(lock, signal)),
        "wanted" as const
      )
      const answered = Effect.map(Fiber.await(question), (exit) => Exit.isSuccess(exit) && exit.value)
      const answer = yield* Effect.exit(
        restore(Effect.raceFirst(Effect.interruptible(answered), Effect.interruptible(wanted)))
      )
      if (Exit.isSuccess(answer) && answer.value === true) {
        yield* Effect.catchAll(acceptYes(setup, reviewed), refuse)
        continue
      }
      const { account, isComplete, keptId = "" } = yield* takeBack(setup, open, reviewed, firstShown)
      if (Exit.isSuccess(answer) && answer.value === "wanted" && isComplete) {
        return { question, asked: reviewed, keptId, refusal: withAccount(refusal, account) }
      }
      yield* Fiber.interrupt(question)
      return yield* Exit.isFailure(answer) ? Effect.failCause(answer.cause) : Effect.fail(withAccount(refusal, account))
    }
  })
