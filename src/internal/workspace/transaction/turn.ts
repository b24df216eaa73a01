// Commands on one root take turns, so that each is judged on its own changes.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { Unjudged } from "../../../Verdict.js"
import { onStore } from "../service/attempt.js"
import { isAncestor, readOwner } from "../service/owner.js"
import type { Planned } from "../steps/plan.js"
import { holderOf, type Lock, takeLock } from "../store/lock.js"
import { listOpen, type OpenFile } from "../store/openSteps.js"

/**
 * How long to wait for the turn, and what to do then. The step that holds it may be waiting for this one, or may never
 * end.
 */
export interface Waiting {
  readonly patience: Duration.Duration
  readonly orElse: "runBeside" | "refuse"
}

/** The innermost step around this one that is still open on the same root. */
export const enclosingStep = ({ home, plan }: Planned): string | undefined => {
  const open = plan.within.length === 0 ? [] : listOpen(home).filter(({ kind }) => kind === "command")
  return plan.within.findLast((id) => open.some((file) => file.id === id))
}

const silentWait = Duration.seconds(1)

/** If an ancestor process holds the turn, it is probably waiting for this one, so the wait is short. */
const behindAncestor: Waiting = { patience: Duration.seconds(5), orElse: "runBeside" }

const losePatience = Effect.fnUntraced(function* (home: string, name: string, asked: Waiting | undefined) {
  const firstWait = Duration.min(silentWait, asked?.patience ?? silentWait)
  yield* Effect.sleep(firstWait)
  const holder = yield* onStore(() => holderOf(home, name))
  const other = `another command in this project${holder === undefined ? "" : ` (process ${holder})`}`
  const waiting = holder !== undefined && isAncestor(holder) && asked?.orElse !== "refuse" ? behindAncestor : asked
  const rest = waiting === undefined ? Infinity : Duration.toMillis(waiting.patience) - Duration.toMillis(firstWait)
  if (rest > 0) yield* Effect.logInfo(`waiting for ${other} to end`)
  yield* waiting === undefined ? Effect.never : Effect.sleep(rest)
  if (waiting!.orElse === "runBeside") return undefined
  const reason = `${other} did not end within ${Duration.format(waiting!.patience)}, so nothing was run`
  return yield* Effect.fail(new Unjudged({ kind: "Timeout", reason }))
})

const withinAncestors = ({ home, plan, ...rest }: Planned): Planned => {
  const isOfAncestor = ({ kind, holder }: OpenFile): boolean =>
    kind === "command" && isAncestor(readOwner(holder)?.pid ?? -1)
  return {
    ...rest,
    home,
    plan: {
      ...plan,
      within: [
        ...plan.within,
        ...listOpen(home)
          .filter(isOfAncestor)
          .map(({ id }) => id)
      ]
    }
  }
}

export interface Turn {
  /** Absent if the step is to run beside the one that has the turn. */
  readonly turn: Lock | undefined
  /** A step that runs beside one of an ancestor process has become a part of it. */
  readonly planned: Planned
}

/** Holds the turn until the scope closes. */
export const takeTurn = (planned: Planned, waiting: Waiting | undefined): Effect.Effect<Turn, Unjudged, Scope.Scope> =>
  Effect.gen(function* () {
    const outer = yield* onStore(() => enclosingStep(planned))
    const name = outer === undefined ? "turn" : `turn-${outer}`
    const scope = yield* Effect.acquireRelease(Scope.make(), (made) => Scope.close(made, Exit.void))
    const turn = yield* Effect.raceFirst(
      Effect.interruptible(Scope.extend(takeLock(planned.home, name), scope)),
      Effect.interruptible(losePatience(planned.home, name, waiting))
    )
    if (turn !== undefined) return { turn, planned }
    yield* Scope.close(scope, Exit.void)
    return { turn, planned: yield* onStore(() => withinAncestors(planned)) }
  })
