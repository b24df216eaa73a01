// One look at an open step: what has changed, whose change it is, and what the rules say.
import * as Effect from "effect/Effect"
import type { Covenant } from "../../../../Covenant.js"
import type { Unjudged, Verdict } from "../../../../Verdict.js"
import { approvalKey, type Edit } from "../../authorship/edit.js"
import { readingGit } from "../../git/state/access.js"
import { explained } from "../../service/attempt.js"
import { withAddedSecrets } from "./addedSecrets.js"
import { attribute, type Attributed } from "./attribute.js"
import { type Asking, judgeEdits, type Judgment } from "./judge.js"
import { observe, type Observed, type Observing } from "./observe.js"
import type { Step } from "../step.js"

export interface Reviewing extends Asking, Observing {
  /** The keys of the edits to which a person has said yes. */
  readonly approved: ReadonlySet<string>
  /** Commits are left out once nothing more can be done about them. */
  readonly skipsCommits?: boolean | undefined
}

export const reviewingOf = ({ gitDeadline }: Step, { executable, timeout, session }: Asking): Reviewing => ({
  executable,
  timeout,
  session,
  gitOf: (place) => readingGit(place, gitDeadline),
  approved: new Set()
})

/** If the verdict is Unjudged, the review holds as much as was found out before that. */
export interface Review extends Omit<Judgment, "verdict"> {
  readonly verdict: Verdict
  readonly observed: Observed | undefined
  readonly attributed: Attributed | undefined
}

/** A change set is judged whole, unless a person has approved all of it. */
const toJudge = (
  { plan }: Step,
  edits: ReadonlyArray<Edit>,
  { approved, skipsCommits }: Reviewing
): ReadonlyArray<Edit> => {
  const open = edits.filter(({ source, isCommitted }) => !(skipsCommits && (source === "commit" || isCommitted)))
  const unapproved = open.filter((edit) => !approved.has(approvalKey(edit)))
  return plan.changeSet && unapproved.length > 0 ? open : unapproved
}

export const review = (step: Step, reviewing: Reviewing): Effect.Effect<Review, never, Covenant> =>
  Effect.suspend(() => {
    let observed: Observed | undefined
    let attributed: Attributed | undefined
    return Effect.gen(function* () {
      observed = yield* observe(step, reviewing)
      attributed = yield* attribute(step, observed)
      const open = (edits: ReadonlyArray<Edit>) => toJudge(step, edits, reviewing)
      const judgment = yield* judgeEdits(step, open(attributed.edits), reviewing)
      return yield* withAddedSecrets(step, attributed.repositories, open, judgment)
    }).pipe(
      Effect.catchAllDefect((defect) => Effect.fail(explained("cannot tell what changed")(defect))),
      Effect.catchAll((verdict: Unjudged) =>
        Effect.succeed({ verdict, refusedPaths: new Set<string>(), receipts: [] })
      ),
      Effect.map((judgment) => ({ ...judgment, observed, attributed })),
      Effect.withSpan("Transaction.review")
    )
  })
