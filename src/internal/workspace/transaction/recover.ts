// What a person can do about a step that was left pending: see it, undo it, or keep it.
import * as Effect from "effect/Effect"
import type { Covenant } from "../../../Covenant.js"
import { Unjudged } from "../../../Verdict.js"
import { onStore } from "../service/attempt.js"
import { labelOf } from "../snapshot/compare.js"
import { labelOfGit, someOf } from "../steps/account.js"
import { shortId } from "../steps/plan.js"
import { withStoreLock } from "../store/lock.js"
import { removeOpen } from "../store/openSteps.js"
import { forEachPending, pendingIn } from "./leftovers.js"
import type { Asking } from "./review/judge.js"
import { review, type Review, reviewingOf } from "./review/review.js"
import { closeStep, earlierRecordOf, endProcessesOf, keep, refuse, withAccount } from "./settle.js"
import type { Step } from "./step.js"
import { planUndo } from "./undo/plan.js"
import { namesNoFile } from "./undo/undo.js"

export interface Recovering extends Asking {
  /** Undo the whole step, its commits included, and not only what is refused. */
  readonly all: boolean
}

/**
 * Whether a person may have committed since the step was killed. A commit counts as the step's only if the command
 * contains its subject.
 */
const mayHaveLaterCommits = Effect.fnUntraced(function* ({ plan }: Step, { attributed }: Review) {
  for (const { repository, authored, changes } of attributed?.repositories ?? []) {
    const commits = [...authored.commits.keys()]
    if (commits.length === 0 && changes.some(({ kind }) => kind === "ref" || kind === "head")) return true
    const subjects = yield* Effect.forEach(commits, (commit) =>
      repository.git(["log", "-1", "--no-show-signature", "--format=%s", commit])
    )
    const command = Buffer.from(plan.command ?? "").toString("latin1")
    if (subjects.some((subject) => !/\bcommit\b/.test(command) || !command.includes(subject.trim()))) return true
  }
  return false
})

const prepare = Effect.fnUntraced(function* (pending: Step, recovering: Recovering) {
  const isWhole = recovering.all || pending.plan.undo === "all"
  const step: Step = { ...pending, plan: { ...pending.plan, undo: isWhole ? "all" : "refused" } }
  const reviewing = reviewingOf(step, recovering)
  const reviewed = yield* review(step, reviewing)
  const record = yield* onStore(() => earlierRecordOf(step))
  const sparesCommits = !recovering.all && (yield* mayHaveLaterCommits(step, reviewed))
  return { step, reviewed, refusing: { ...reviewing, sparesCommits, record } }
})

const describe = Effect.fnUntraced(function* (pending: Step, recovering: Recovering) {
  const { step, reviewed, refusing } = yield* prepare(pending, recovering)
  const { observed, attributed, verdict } = reviewed
  const files = (observed?.differences ?? [])
    .filter(({ area }) => area.role !== "gitState")
    .map(
      (each) =>
        `  ${each.before === undefined ? "created" : each.after === undefined ? "deleted" : "changed"} ${labelOf(each)}`
    )
  const inGit = new Set(
    attributed?.repositories.flatMap(({ changes }) => changes.map((change) => `  changed ${labelOfGit(change)}`))
  )
  const isWhole = step.plan.undo === "all" || namesNoFile(reviewed)
  const plan = observed && (yield* planUndo(step, reviewed, observed, { ...refusing, isWhole }))
  const undone = [
    ...new Set([
      ...(plan?.targets.filter(({ area }) => area.role !== "gitState").map(labelOf) ?? []),
      ...(plan?.git.map(labelOfGit) ?? [])
    ])
  ]
  return [
    `Pending: ${step.plan.tool}, begun at ${step.stored.startedAt}. Settle it with --undo or --keep.`,
    ...files,
    ...inGit,
    ...(verdict._tag === "Unjudged" ? [`It cannot be judged: ${verdict.reason}`] : []),
    `--undo would put back ${someOf(undone) || "nothing"}.${refusing.sparesCommits ? " Commits would stay, since a person may have made them." : ""}`
  ].join("\n")
})

export const describePending = (
  home: string,
  recovering: Recovering
): Effect.Effect<Array<string>, Unjudged, Covenant> =>
  withStoreLock(
    home,
    forEachPending(home, (step) => describe(step, recovering))
  )

export interface Recovered {
  readonly account: string
  readonly isSettled: boolean
}

const undoOne = Effect.fnUntraced(function* (pending: Step, recovering: Recovering) {
  yield* endProcessesOf(pending)
  const { step, reviewed, refusing } = yield* prepare(pending, recovering)
  if (reviewed.verdict._tag === "Upheld" && step.plan.undo !== "all") {
    const ending = refusing.record ? yield* onStore(() => closeStep(step)) : yield* keep(step, reviewed, false)
    if (ending?._tag === "Refused") return { account: withAccount(ending).reason, isSettled: false }
    const id = shortId(step.plan)
    return {
      account: `What is left breaks no rule, so nothing was undone. To take it back, run \`pdks-effect undo ${id}\`.`,
      isSettled: true
    }
  }
  const verdict =
    reviewed.verdict._tag === "Upheld"
      ? new Unjudged({ kind: "Signal", reason: "the step did not finish" })
      : reviewed.verdict
  const { account, record } = yield* refuse(step, { ...reviewed, verdict }, refusing)
  return { account, isSettled: record !== undefined }
})

export const undoPending = (
  home: string,
  recovering: Recovering
): Effect.Effect<Array<Recovered>, Unjudged, Covenant> =>
  withStoreLock(home, Effect.uninterruptible(forEachPending(home, (step) => undoOne(step, recovering))))

const keepOne = Effect.fnUntraced(function* (step: Step, asking: Asking) {
  yield* endProcessesOf(step)
  if (yield* onStore(() => earlierRecordOf(step))) return
  yield* keep(step, yield* review(step, reviewingOf(step, asking)), true)
})

/** Tells whether anything was pending. A step that cannot be read or recorded must not bar the root for ever. */
export const keepPending = (home: string, asking: Asking): Effect.Effect<boolean, Unjudged, Covenant> =>
  withStoreLock(
    home,
    Effect.gen(function* () {
      const pending = yield* onStore(() => pendingIn(home))
      yield* Effect.catchAll(
        forEachPending(home, (step) => keepOne(step, asking)),
        ({ reason }) => Effect.logWarning(reason)
      )
      yield* onStore(() => pendingIn(home).forEach((file) => removeOpen(home, file)))
      return pending.length > 0
    })
  )
