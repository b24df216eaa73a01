// Decides what becomes of an open transaction's changes.
import * as Effect from "effect/Effect"
import type { Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { type Difference, shownPath } from "./differences.js"
import { readablePath } from "./disk.js"
import { approvalKey, type Edit } from "./edit.js"
import type { Open } from "./journal.js"
import { type Asking, blockedFor, judgeEdits, type Judgment, onFiles } from "./judge.js"
import { editsFor, isConcealed, observe, type Observed, textAfter } from "./observe.js"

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
    all.push(keepsText ? edit : { ...edit, pre: undefined, post: undefined })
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

/** Whether the file holds just what a check announced, be that from the action or from before the transaction. */
const isAsAnnounced = async (open: Open, difference: Difference): Promise<boolean> => {
  const last = open
    .notices()
    .get(readablePath(shownPath(difference)))
    ?.at(-1)
  if (last === undefined || isConcealed(difference) || (!last.isEarly && !last.within.includes(open.plan.id)))
    return false
  const existed = difference.before !== undefined
  return last.post === (await textAfter(difference)) && (!last.isEarly || existed === (last.kind !== "create"))
}

/**
 * The paths that an undo leaves, if they are Upheld by themselves: the action's own guarded writes, and whatever was
 * first changed after `shown`, while a person was thinking.
 */
export const sparedPaths = (
  open: Open,
  observed: Observed,
  shown: Observed | undefined,
  asking: Asking
): Effect.Effect<ReadonlySet<string>, never, Covenant> =>
  Effect.gen(function* () {
    const earlier = shown && new Set(shown.differences.map(shownPath))
    const differences = yield* onFiles("cannot tell what changed", async () => {
      const found: Array<Difference> = []
      for (const difference of observed.differences) {
        const isLater = earlier?.has(shownPath(difference)) === false
        if (isLater || (await isAsAnnounced(open, difference))) found.push(difference)
      }
      return found
    })
    if (differences.length === 0) return new Set<string>()
    const { refusals } = yield* judgeEdits(open, editsFor(open, { ...observed, differences, refs: [] }), asking)
    return new Set(refusals.length === 0 ? differences.map(shownPath) : [])
  }).pipe(
    // What cannot be judged is not permitted. The undo keeps it.
    Effect.orElseSucceed(() => new Set<string>())
  )
