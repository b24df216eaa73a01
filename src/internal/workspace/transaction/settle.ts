// Ends a step: it is kept or refused, and recorded either way. Call these with the store's lock held.
import * as Effect from "effect/Effect"
import type { Covenant } from "../../../Covenant.js"
import { Blocked, type Finding, Unjudged, type Upheld } from "../../../Verdict.js"
import { isCacheFile, isMadeAgain } from "../../core/disposable.js"
import { endFamily } from "../../verbs/descendants.js"
import { type Edit, kindOf } from "../authorship/edit.js"
import { inSlices, onStore } from "../service/attempt.js"
import { labelOf, type Lost } from "../snapshot/compare.js"
import { nameOf, readablePath } from "../snapshot/paths.js"
import { discardedNote, someOf } from "../steps/account.js"
import { shortId } from "../steps/plan.js"
import { commitRecord } from "../steps/record.js"
import type { StepRecord } from "../store/format.js"
import { recordsSince } from "../store/history.js"
import { discard } from "../store/home.js"
import { appendToLedger, noFile } from "../store/ledger.js"
import { abandon, isAbandoned, listOpen, removeOpen } from "../store/openSteps.js"
import { shortHash } from "../store/pack.js"
import { recordOfStep } from "./made.js"
import type { Change } from "./models.js"
import { review, type Review, type Reviewing } from "./review/review.js"
import { readCheckpoint, type Step } from "./step.js"
import { accountOf } from "./undo/account.js"
import { refusedEdits } from "./undo/plan.js"
import { undo } from "./undo/undo.js"

export interface Kept {
  readonly _tag: "Kept"
  readonly record: StepRecord
  readonly changes: ReadonlyArray<Change>
  readonly advisories: string
  readonly findings: ReadonlyArray<Finding>
  /** What the guard itself has to say, in whole sentences. */
  readonly notes: ReadonlyArray<string>
}

export interface Refused {
  readonly _tag: "Refused"
  readonly refusal: Blocked | Unjudged
  /** What was undone, and what was not. */
  readonly account: string
  /** Absent if the step stays pending. */
  readonly record: StepRecord | undefined
}

export type Ending = Kept | Refused

export const withAccount = ({ refusal, account }: Pick<Refused, "refusal" | "account">): Blocked | Unjudged => {
  const reason = `${refusal.reason.trimEnd()}\n${account}\n`
  if (refusal._tag === "Unjudged") return new Unjudged({ kind: refusal.kind, reason })
  return new Blocked({ reason, findings: refusal.findings, ...(refusal.fault && { fault: refusal.fault }) })
}

/** Picks one edit for each changed file, preferring the edit on disk. */
export const oneForEachFile = ({ attributed }: Review): Array<Edit> => {
  const byPath = new Map<string, Edit>()
  for (const edit of attributed?.edits ?? []) if (!byPath.has(edit.path)) byPath.set(edit.path, edit)
  return [...byPath.values()]
}

export const changeOf = (edit: Edit): Change => ({
  path: edit.path,
  kind: kindOf(edit),
  committed: edit.source !== "disk"
})

export const endProcessesOf = ({ plan }: Pick<Step, "plan">): Effect.Effect<boolean, Unjudged> =>
  inSlices("cannot end what the step started", () => endFamily(plan.id))

/** The step's verdict also covers the steps inside it that were killed. */
export const closeStep = ({ home, plan, file }: Step): void => {
  for (const inner of listOpen(home).filter(
    (each) => each.kind === "command" && each.id !== file.id && isAbandoned(each)
  )) {
    try {
      if (readCheckpoint(home, inner)?.plan.within.includes(plan.id)) removeOpen(home, inner)
    } catch {
      // The next step reports a checkpoint that cannot be read.
    }
  }
  discard(`${home}/locks/turn-${plan.id}`)
  removeOpen(home, file)
}

/** The record that a killed process had already written. It names what that process's undo has displaced. */
export const earlierRecordOf = ({ home, plan, stored }: Step): StepRecord | undefined =>
  recordsSince(home, stored.historyEnd).find(({ id }) => id === shortId(plan))

const leavePending = (step: Step, refusal: Blocked | Unjudged, account: string): Effect.Effect<Refused> =>
  Effect.as(Effect.ignore(onStore(() => abandon(step.home, step.file))), {
    _tag: "Refused",
    refusal,
    account,
    record: undefined
  })

/** A step can commit a new file and then leave the branch. The file is the agent's although the disk never shows it. */
const createdOnOtherBranches = (reviewed: Review): Array<Array<string>> =>
  oneForEachFile(reviewed).flatMap(({ source, origin, before, after }) =>
    source === "commit" && before === undefined && after !== undefined
      ? [[origin, noFile, shortHash(after.text())]]
      : []
  )

/** Logs, caches, build output and git's own folders are not worth a note. */
const isGoneForGood = ({ coverage }: Step, { path, zone, movedTo }: Lost): boolean => {
  if (movedTo !== undefined || zone === "disposable" || zone === "foreign") return false
  const isSaved = zone === "large" && coverage.isDoomed(readablePath(path))
  return !isSaved && !isMadeAgain(nameOf(path), false) && !isCacheFile(nameOf(path))
}

export const keep = (step: Step, reviewed: Review, isApproved: boolean): Effect.Effect<Ending> =>
  Effect.gen(function* () {
    const record = yield* recordOfStep(step, reviewed)
    const isCleared = reviewed.verdict._tag === "Upheld" && step.plan.enforce !== "advise"
    yield* onStore(() => {
      commitRecord(step.home, { ...record, isCleared, ...(isApproved && { isApproved }) })
      appendToLedger(step.home, { changes: createdOnOtherBranches(reviewed), refusedCommits: [] })
      closeStep(step)
    })
    const discarded = reviewed.attributed?.discarded ?? []
    const unsaved = reviewed.observed?.lost.filter((lost) => isGoneForGood(step, lost)).map(labelOf) ?? []
    const { advisories = "", findings = [] } = reviewed.verdict as Partial<Upheld>
    const changes = oneForEachFile(reviewed).map(changeOf)
    return {
      _tag: "Kept",
      record,
      changes,
      advisories,
      findings,
      notes: [
        ...(discarded.length > 0 ? [discardedNote(discarded, record.id)] : []),
        ...(unsaved.length > 0
          ? [`This step deleted ${someOf(unsaved)}, which was too large to save and cannot be brought back.`]
          : [])
      ]
    } as const
  }).pipe(
    Effect.catchAll((error) =>
      leavePending(step, error, "The changes break no rule and are still in place. The next step will record them.")
    ),
    Effect.withSpan("Transaction.keep")
  )

export interface Refusing extends Reviewing {
  /** Commits stay, since a person may have made them after the step was killed. */
  readonly sparesCommits?: boolean | undefined
  /** The step's record, if another process has begun the undo. */
  readonly record?: StepRecord | undefined
}

export const refuse = (step: Step, first: Review, refusing: Refusing): Effect.Effect<Refused, never, Covenant> => {
  const refusal = first.verdict as Blocked | Unjudged
  const { sparesCommits = false } = refusing
  return Effect.gen(function* () {
    // What was still running may have changed more since the review.
    const reviewed = (yield* endProcessesOf(step)) ? yield* review(step, refusing) : first
    const started = refusing.record ?? (yield* recordOfStep(step, { ...reviewed, verdict: refusal }))
    if (step.plan.undo === "nothing") {
      yield* onStore(() => commitRecord(step.home, started))
      yield* onStore(() => closeStep(step))
      return {
        _tag: "Refused",
        refusal,
        account: "Nothing was undone, since this step only reports.",
        record: started
      } as const
    }
    const undone = yield* undo(
      step,
      started,
      refusal._tag === "Unjudged" ? { ...reviewed, verdict: refusal } : reviewed,
      { ...refusing, sparesCommits }
    )
    const account = yield* onStore(() => accountOf(step, reviewed, undone, sparesCommits))
    if (undone.failures.length > 0) return yield* leavePending(step, refusal, account)
    const refusedCommits = sparesCommits
      ? []
      : [...new Set(refusedEdits(reviewed).flatMap(({ commit }) => commit ?? []))]
    yield* onStore(() => commitRecord(step.home, undone.record, refusedCommits))
    yield* onStore(() => closeStep(step))
    return { _tag: "Refused", refusal, account, record: undone.record } as const
  }).pipe(
    Effect.catchAll(({ reason }) =>
      leavePending(
        step,
        refusal,
        `The changes were not undone: ${reason}. Once that is mended, run \`pdks-effect recover --undo\` or \`--keep\`.`
      )
    )
  )
}
