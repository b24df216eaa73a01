// Decides what becomes of an open transaction's changes.
import * as Effect from "effect/Effect"
import type { Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { approvalKey, type Edit } from "./edit.js"
import type { Open } from "./journal.js"
import { type Asking, blockedFor, judgeEdits, type Judgment, onFiles } from "./judge.js"
import { editsFor, observe, type Observed } from "./observe.js"

export type Review =
  | { readonly refusal: Unjudged; readonly observed?: undefined }
  | (Judgment & {
      readonly refusal: Blocked | undefined
      readonly observed: Observed
      /** With their texts only if `keepsText`. */
      readonly edits: ReadonlyArray<Edit>
    })

export interface Reviewing extends Asking {
  readonly keepsText: boolean
  /** The keys of the edits to which a person has said yes. */
  readonly approved: ReadonlySet<string>
}

/** Edits that are approved are not judged again, unless a change set has changed around them. */
async function* unapproved(open: Open, observed: Observed, { keepsText, approved }: Reviewing, all: Array<Edit>) {
  const isApproved = (edit: Edit): boolean => approved.size > 0 && approved.has(approvalKey(edit))
  const waitsForAll = open.plan.changeSet && approved.size > 0
  for await (const edit of editsFor(open, observed)) {
    all.push(keepsText ? edit : { ...edit, pre: undefined, post: undefined, movedText: undefined })
    if (!waitsForAll && !isApproved(edit)) yield edit
  }
  if (waitsForAll && !(all.length === approved.size && all.every(isApproved))) yield* all
}

export const review = (open: Open, reviewing: Reviewing): Effect.Effect<Review, never, Covenant> =>
  Effect.gen(function* () {
    const observed = yield* onFiles("cannot tell what changed", () => observe(open))
    const edits: Array<Edit> = []
    const judgment = yield* judgeEdits(open, unapproved(open, observed, reviewing, edits), reviewing)
    return { ...judgment, observed, edits, refusal: judgment.refusals.length > 0 ? blockedFor(judgment) : undefined }
  }).pipe(Effect.match({ onSuccess: (reviewed): Review => reviewed, onFailure: (refusal) => ({ refusal }) }))
