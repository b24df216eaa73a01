// What comes before a command: earlier steps are dealt with, and then a checkpoint is taken.
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { checkChangeSet, type Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import { invalidInput } from "../../verbs/failures.js"
import { onFiles, onStore } from "../service/attempt.js"
import type { Planned } from "../steps/plan.js"
import { currentConfig, readRules } from "../steps/rules.js"
import { withStoreLock } from "../store/lock.js"
import { isAbandoned, listOpen, type OpenFile } from "../store/openSteps.js"
import { hasVersion1 } from "../store/version1.js"
import { type Checkpointing, takeCheckpoint } from "./checkpoint.js"
import { settleLeftovers } from "./leftovers.js"
import type { Asking } from "./review/judge.js"
import type { Step } from "./step.js"
import { enclosingStep } from "./turn.js"
import { closeWatches, openWatch, stillRunning, type Watched } from "./watch.js"

export interface Begun extends Watched {
  readonly step: Step
}

const nothingWatched: Watched = { notes: [], families: [] }

/** Settles what earlier steps left open. A nested step skips this, because the outer step has done it. */
const lookBack = (planned: Planned, asking: Asking, keepsQuiet: boolean): Effect.Effect<Watched, Unjudged, Covenant> =>
  Effect.gen(function* () {
    if (!(yield* hasLeftovers(planned))) return nothingWatched
    yield* settleLeftovers(planned.home, asking)
    return yield* closeWatches(planned.home, asking, keepsQuiet)
  })

const hasLeftovers = (planned: Planned): Effect.Effect<boolean, Unjudged> =>
  onStore(
    () =>
      (hasVersion1(planned.home) || listOpen(planned.home).some(isAbandoned)) && enclosingStep(planned) === undefined
  )

export const beginStep = (
  planned: Planned,
  file: OpenFile,
  asking: Asking & Pick<Checkpointing, "onProgress">
): Effect.Effect<Begun, Blocked | Unjudged, Covenant | Scope.Scope> =>
  withStoreLock(
    planned.home,
    Effect.gen(function* () {
      const { root: repoRoot, enforce, configLayer, telemetryPath } = planned.plan
      const { executable, timeout, onProgress } = asking
      const watched = yield* lookBack(planned, asking, false)
      const config = yield* currentConfig(planned.plan)
      if (config === undefined || config instanceof Fault) {
        // An empty check makes the judge report the config's fault. Only a user's own `Covenant` service can pass
        // without a config.
        yield* checkChangeSet({ repoRoot, enforce, configLayer, telemetryPath, executable, timeout, diff: "" })
        if (config) return yield* Effect.fail(invalidInput(`cannot tell what is guarded: ${config.message}`))
      }
      const rules = yield* onFiles("cannot read the rules", () => readRules(planned.plan, config))
      return { ...watched, step: yield* takeCheckpoint(planned, { rules, file, onProgress }) }
    })
  )

/** Watches the processes that are still running. A watch only reports, so failing to start one is just a warning. */
export const watchOver = (planned: Planned, ids: ReadonlyArray<string>): Effect.Effect<void> =>
  Effect.flatMap(stillRunning(ids), (families) =>
    families.length === 0 ? Effect.void : withStoreLock(planned.home, openWatch(planned, families))
  ).pipe(Effect.catchAll(({ reason }) => Effect.logWarning(`what is still running goes unwatched: ${reason}`)))

/** For a command that only reads. It takes no lock, unless an earlier step has left something. Gives the notes. */
export const beforeReading = (
  planned: Planned,
  asking: Asking
): Effect.Effect<ReadonlyArray<string>, Unjudged, Covenant> =>
  Effect.gen(function* () {
    if (!(yield* hasLeftovers(planned))) return []
    const { notes, families } = yield* withStoreLock(planned.home, lookBack(planned, asking, true))
    yield* watchOver(planned, families)
    return notes
  })
