// Looks out for what a finished step has left running, such as a server. A change between two steps may be a person's,
// so a broken rule is only reported. Call these with the store's lock held.
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import type { Covenant } from "../../../Covenant.js"
import type { Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import { familyOf } from "../../verbs/descendants.js"
import { inSlices, onFiles, onStore } from "../service/attempt.js"
import { someOf } from "../steps/account.js"
import type { Planned } from "../steps/plan.js"
import { commitRecord } from "../steps/record.js"
import { currentConfig, readRules } from "../steps/rules.js"
import type { StepRecord } from "../store/format.js"
import { listOpen, nobody, type OpenFile, removeOpen } from "../store/openSteps.js"
import { takeCheckpoint } from "./checkpoint.js"
import { recordOfStep } from "./made.js"
import type { Asking } from "./review/judge.js"
import { review, reviewingOf } from "./review/review.js"
import { resumeStep } from "./step.js"

/** Those of these steps that have left something running. */
export const stillRunning = (ids: ReadonlyArray<string>): Effect.Effect<Array<string>, Unjudged> =>
  Effect.filter(ids, (id) => inSlices("cannot list the running processes", async () => (await familyOf(id)).length > 0))

export const openWatch = (planned: Planned, families: ReadonlyArray<string>): Effect.Effect<void, Unjudged> =>
  Effect.gen(function* () {
    const config = yield* currentConfig(planned.plan)
    if (config instanceof Fault) return
    const rules = yield* onFiles("cannot read the rules", () => readRules(planned.plan, config))
    const plan = {
      ...planned.plan,
      id: randomUUID(),
      within: [],
      tool: "background",
      command: undefined,
      changeSet: false
    }
    const file = { kind: "watch", id: plan.id, holder: nobody } as const
    yield* Effect.scoped(takeCheckpoint({ ...planned, plan }, { rules, file, families }))
  })

export interface Watched {
  readonly notes: ReadonlyArray<string>
  /** The steps whose processes the closed watches were following. */
  readonly families: ReadonlyArray<string>
}

const noteOn = ({ id, command, findings, reason = "" }: StepRecord): string => {
  const broken = new Set(
    findings.flatMap(({ level, path = "-", rule }) => (level === "block" ? `${path} (${rule})` : []))
  )
  const when =
    command === undefined
      ? "While something that an earlier command started may have been running"
      : `Since \`${command.slice(0, 200)}\` began, whose end the guard did not see`
  const what = broken.size > 0 ? `broke a rule: ${someOf([...broken])}` : `could not be checked: ${reason.trim()}`
  return `${when}, a change ${what}. It was not undone, since a person may have made it. To take it back, run \`pdks-effect undo ${id}\`.`
}

/** Reviews a watch, or a command whose end nobody saw. It records what has happened, and undoes nothing. */
export const reportOn = (home: string, file: OpenFile, asking: Asking): Effect.Effect<Watched, Unjudged, Covenant> =>
  Effect.gen(function* () {
    const step = yield* Effect.catchAll(resumeStep(home, file), ({ reason }) =>
      Effect.as(Effect.logWarning(reason), undefined)
    )
    if (step === undefined) return { notes: [], families: [] }
    const reviewed = yield* review(step, reviewingOf(step, asking))
    const [isUpheld, families] = [reviewed.verdict._tag === "Upheld", step.stored.families ?? []]
    if (isUpheld && (file.kind === "watch" || reviewed.observed!.differences.length === 0))
      return { notes: [], families }
    const record: StepRecord = { ...(yield* recordOfStep(step, reviewed)), kind: "unattended" }
    yield* onStore(() => commitRecord(home, record))
    return { notes: isUpheld ? [] : [noteOn(record)], families }
  }).pipe(Effect.scoped)

/** With `keepsQuiet`, a watch stays open while it has nothing to report and its processes run. */
export const closeWatches = (
  home: string,
  asking: Asking,
  keepsQuiet: boolean
): Effect.Effect<Watched, Unjudged, Covenant> =>
  Effect.gen(function* () {
    const closed: Array<Watched> = []
    for (const file of listOpen(home).filter(({ kind }) => kind === "watch")) {
      const watched = yield* reportOn(home, file, asking)
      if (keepsQuiet && watched.notes.length === 0 && (yield* stillRunning(watched.families)).length > 0) continue
      closed.push(watched)
      yield* onStore(() => removeOpen(home, file))
    }
    return { notes: closed.flatMap(({ notes }) => notes), families: closed.flatMap(({ families }) => families) }
  })
