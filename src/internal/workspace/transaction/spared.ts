// What an undo leaves in place, since it is Upheld by itself.
import * as Effect from "effect/Effect"
import type { Covenant } from "../../../Covenant.js"
import { type Difference, shownPath } from "./differences.js"
import type { Open } from "./journal.js"
import { type Asking, judgeEdits, onFiles } from "./judge.js"
import { editsBetween, isConcealed, noticesOf, type Observed, textAfter, textBefore } from "./observe.js"
import type { Spared } from "./targets.js"
import { type FileText, isTrusted, merged, replayed, writesMade } from "./writes.js"

type Candidate = readonly [Difference, FileText]

/** The text that would keep the guarded writes to a file, if that needs a verdict first. */
const candidatesFor = async (open: Open, difference: Difference, isLater: boolean): Promise<Array<Candidate>> => {
  const notices = noticesOf(open, difference)
  if (isConcealed(difference) || (notices.length === 0 && !isLater)) return []
  const now = await textAfter(difference)
  if (isLater) return [[difference, now]]
  const writes = writesMade(notices, now)
  const start = textBefore(open, difference)
  const isSettled = replayed(start, writes).isWhole && writes.every((write) => isTrusted(open.plan.id, write))
  return isSettled ? [] : [[difference, await merged(start, writes)]]
}

/** Besides guarded writes, it spares whatever was first changed after `shown`, while a person was thinking. */
export const sparedTexts = (
  open: Open,
  observed: Observed,
  shown: Observed | undefined,
  asking: Asking
): Effect.Effect<Spared, never, Covenant> =>
  Effect.gen(function* () {
    const earlier = shown && new Set(shown.differences.map(shownPath))
    const candidates = yield* onFiles("cannot tell what changed", async () => {
      const found: Array<Candidate> = []
      for (const difference of observed.differences) {
        found.push(...(await candidatesFor(open, difference, earlier?.has(shownPath(difference)) === false)))
      }
      return found
    })
    async function* editsOf(some: ReadonlyArray<Candidate>) {
      for (const [difference, text] of some) yield* await editsBetween(open, difference, text, [], observed.coverage)
    }
    const areUpheld = (some: ReadonlyArray<Candidate>) =>
      Effect.map(judgeEdits(open, editsOf(some), asking), ({ refusals }) => refusals.length === 0)

    // One that is refused must not take the others with it.
    const upheld = (yield* areUpheld(candidates))
      ? candidates
      : yield* Effect.filter(candidates, (candidate) => areUpheld([candidate]))
    return new Map(upheld.map(([difference, text]) => [shownPath(difference), text]))
  }).pipe(
    // What cannot be judged is not permitted. The undo keeps it.
    Effect.orElseSucceed((): Spared => new Map())
  )
