// Deals with the steps that were left open: by a process that was killed, or by an undo that could not finish.
import * as Effect from "effect/Effect"
import type { Covenant } from "../../../Covenant.js"
import { Unjudged } from "../../../Verdict.js"
import { onStore } from "../service/attempt.js"
import { endWrite, readOpenWrite } from "../steps/write.js"
import { isAbandoned, listOpen, type OpenFile, removeOpen } from "../store/openSteps.js"
import { migrateVersion1 } from "../store/version1.js"
import type { Asking } from "./review/judge.js"
import { review, type Review, reviewingOf } from "./review/review.js"
import { closeStep, earlierRecordOf, endProcessesOf, keep, withAccount } from "./settle.js"
import { resumeStep, type Step } from "./step.js"
import { recoverAdvice } from "./undo/account.js"

/** Records a write whose end nobody saw, if it landed. */
export const closeUnseenWrite = (home: string, file: OpenFile): void => {
  try {
    const open = readOpenWrite(home, file)
    if (open !== undefined) endWrite(home, file, open, false)
  } catch (error) {
    if (!(error instanceof Unjudged)) throw error
    // The write was judged before it began, so only its place in the history is lost.
    removeOpen(home, file)
  }
}

/** The pending commands. Call it with the store's lock held. */
export const pendingIn = (home: string): Array<OpenFile> => {
  migrateVersion1(home)
  const abandoned = listOpen(home).filter((file) => file.kind !== "watch" && isAbandoned(file))
  for (const file of abandoned) if (file.kind === "write") closeUnseenWrite(home, file)
  return abandoned.filter(({ kind }) => kind === "command")
}

/** Runs `use` on each pending command that is not a part of another, the newest first. */
export const forEachPending = <A, E, R>(
  home: string,
  use: (step: Step) => Effect.Effect<A, E, R>
): Effect.Effect<Array<A>, E | Unjudged, R> =>
  Effect.scoped(
    Effect.gen(function* () {
      const opened = yield* Effect.forEach(yield* onStore(() => pendingIn(home)), (file) => resumeStep(home, file))
      const steps = opened.filter((step) => step !== undefined)
      const open = new Set(listOpen(home).flatMap(({ kind, id }) => (kind === "command" ? id : [])))
      const outermost = steps.filter(({ plan }) => !plan.within.some((id) => open.has(id)))
      return yield* Effect.forEach(
        outermost.sort((a, b) => b.stored.startedAt.localeCompare(a.stored.startedAt)),
        use
      )
    }).pipe(Effect.withSpan("Transaction.recover"))
  ) as Effect.Effect<Array<A>, E | Unjudged, R>

const hasChanges = ({ observed, attributed }: Review): boolean =>
  observed!.differences.some(({ zone }) => zone !== "ignored") ||
  attributed!.repositories.some(({ changes }) => changes.length > 0)

const settleIfUpheld = Effect.fnUntraced(function* (step: Step, asking: Asking) {
  yield* endProcessesOf(step)
  const earlier = yield* onStore(() => earlierRecordOf(step))
  if (earlier?.verdict === "Upheld") return yield* onStore(() => closeStep(step))
  const reviewed = yield* review(step, reviewingOf(step, asking))
  const { verdict } = reviewed
  const isHalfUndone =
    verdict._tag === "Upheld" && earlier !== undefined && step.plan.undo === "all" && hasChanges(reviewed)
  if (verdict._tag !== "Upheld" || isHalfUndone) {
    const cause =
      verdict._tag === "Upheld"
        ? "its changes half undone."
        : `changes that are not Upheld:\n${verdict.reason.trimEnd()}`
    const reason = `a transaction that began at ${step.stored.startedAt} did not finish, and left ${cause}\n${recoverAdvice}`
    return yield* Effect.fail(new Unjudged({ kind: "Signal", reason }))
  }
  if (earlier !== undefined) return yield* onStore(() => closeStep(step))
  const ending = yield* keep(step, reviewed, false)
  if (ending._tag === "Refused") yield* Effect.fail(withAccount(ending) as Unjudged)
})

/** Lets a new command begin only if what earlier ones have left is Upheld. Call it with the store's lock held. */
export const settleLeftovers = (home: string, asking: Asking): Effect.Effect<void, Unjudged, Covenant> =>
  Effect.asVoid(forEachPending(home, (step) => settleIfUpheld(step, asking)))
