// Undoes what was refused, and asks the judge again, until what is left is Upheld.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { chmodSync } from "node:fs"
import type { Covenant } from "../../../../Covenant.js"
import type { Unjudged } from "../../../../Verdict.js"
import { onFiles } from "../../service/attempt.js"
import { fileOf, type Lost } from "../../snapshot/compare.js"
import { fsPath } from "../../snapshot/paths.js"
import { moveBack } from "../../snapshot/rewrite.js"
import { together } from "../../steps/record.js"
import { restore } from "../../steps/restore.js"
import type { StepRecord } from "../../store/format.js"
import { appendRecord } from "../../store/history.js"
import type { Observed } from "../review/observe.js"
import { review, type Review, type Reviewing } from "../review/review.js"
import type { Step } from "../step.js"
import { planUndo, refusedEdits } from "./plan.js"

export interface Undone {
  /** The step's record, with what has been undone. */
  readonly record: StepRecord
  readonly isWhole: boolean
  /** What was not saved, and went back to its place by a rename. */
  readonly movedBack: ReadonlyArray<Lost>
  readonly remarks: ReadonlyArray<string>
  /** With any of these, the step is not settled. */
  readonly failures: ReadonlyArray<string>
}

/** Gives the owner back the right to read, and tells whether that has opened anything. */
const reveal = ({ concealed }: Observed): boolean =>
  concealed.filter((hidden) => {
    const { kind, mode } = hidden.after
    const rights = kind === "folder" ? 0o700 : 0o600
    try {
      chmodSync(fsPath(fileOf(hidden)), mode | rights)
      return (mode & rights) !== rights
    } catch {
      // It is another user's, and is reported when the undo cannot finish.
      return false
    }
  }).length > 0

export const namesNoFile = (reviewed: Review): boolean => {
  const { verdict } = reviewed
  if (verdict._tag !== "Blocked") return verdict._tag === "Unjudged"
  return verdict.fault !== undefined || refusedEdits(reviewed).length === 0
}

/** Why a review could not see all that a whole undo must put back. */
const blindSpotOf = ({ verdict, observed, attributed }: Review): string | undefined => {
  if (verdict._tag !== "Unjudged" || attributed !== undefined) return undefined
  const hasNoGit =
    observed !== undefined && Exit.isSuccess(observed.repositories) && observed.repositories.value.length === 0
  return hasNoGit && observed.concealed.length === 0 ? undefined : verdict.reason
}

// Undoing one file can break a rule about another. If that goes on for this long, the whole step is undone.
const partialRounds = 4

const mostRounds = partialRounds + 3

export const undo = (
  step: Step,
  record: StepRecord,
  first: Review,
  reviewing: Reviewing & { readonly sparesCommits: boolean }
): Effect.Effect<Undone, never, Covenant> =>
  Effect.suspend(() => {
    const { sparesCommits } = reviewing
    const isWhole = step.plan.undo === "all" || namesNoFile(first)
    let undone: Undone = { record, isWhole, movedBack: [], remarks: [], failures: [] }

    /** Tells whether it has changed anything. */
    const undoOnce = Effect.fnUntraced(function* (reviewed: Review, observed: Observed) {
      const plan = yield* planUndo(step, reviewed, observed, { isWhole: undone.isWhole, sparesCommits })
      const moved = yield* onFiles("cannot move a folder back", () =>
        plan.moves.filter(({ area, path, movedTo }) => moveBack(area, movedTo!, path))
      )
      undone = { ...undone, movedBack: [...undone.movedBack, ...moved] }
      if (plan.targets.length + plan.git.length === 0) return moved.length > 0
      const earlier = undone.record.undone
      const restored = yield* restore(step, record, plan, (changes) =>
        appendRecord(step.home, { ...record, undone: together(earlier, changes) })
      )
      const remarks = [...new Set([...undone.remarks, ...restored.remarks])]
      undone = {
        ...undone,
        record: { ...record, undone: together(earlier, restored) },
        remarks,
        failures: restored.failures
      }
      return moved.length + restored.files.length + restored.git.length > 0
    })

    const inRounds = Effect.gen(function* () {
      let reviewed = first
      for (let round = 1; round <= mostRounds; round++) {
        while (reviewed.observed && reveal(reviewed.observed)) reviewed = yield* review(step, reviewing)
        const [blindSpot, movesBefore] = [blindSpotOf(reviewed), undone.movedBack.length]
        const hasChanged = reviewed.observed !== undefined && (yield* undoOnce(reviewed, reviewed.observed))
        const mayHaveMissed = blindSpot !== undefined || undone.movedBack.length > movesBefore
        if (undone.failures.length > 0 || (undone.isWhole && !mayHaveMissed)) return
        if (blindSpot !== undefined && !hasChanged) return void (undone = { ...undone, failures: [blindSpot] })

        const skipsCommits =
          sparesCommits || reviewing.skipsCommits || refusedEdits(reviewed).some(({ source }) => source === "commit")
        reviewing = { ...reviewing, skipsCommits }
        reviewed = yield* review(step, reviewing)
        if (reviewed.verdict._tag === "Upheld" && !undone.isWhole) return
        if (!hasChanged || round === partialRounds || namesNoFile(reviewed)) undone = { ...undone, isWhole: true }
      }
      undone = { ...undone, failures: ["the files keep changing"] }
    })

    return inRounds.pipe(
      Effect.match({
        onSuccess: () => undone,
        onFailure: ({ reason }: Unjudged) => ({ ...undone, failures: [reason] })
      }),
      Effect.withSpan("Transaction.undo")
    )
  })
