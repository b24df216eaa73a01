// One transaction: wait for the turn, take a checkpoint, run the action, review, and keep or undo.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import type { Covenant } from "../../../Covenant.js"
import { type Blocked, Unjudged } from "../../../Verdict.js"
import { unjudged } from "../../verbs/failures.js"
import { recordApproval } from "../../verbs/receipts.js"
import { checkRequest } from "../../verbs/requests.js"
import { onStore } from "../service/attempt.js"
import { Enclosing } from "../service/enclosing.js"
import { type OpenStep, Workspace } from "../service/workspace.js"
import { someOf } from "../steps/account.js"
import { planStep, type StepOptions } from "../steps/plan.js"
import { takeBack } from "../steps/takeBack.js"
import { abandon, removeOpen, thisProcess } from "../store/openSteps.js"
import { beginStep, watchOver } from "./begin.js"
import { conclude, type Concluding, type SetAside } from "./conclude.js"
import type { Options, Result } from "./models.js"
import { refuseTransactionOptions } from "./options.js"
import { type Ending, endProcessesOf, withAccount } from "./settle.js"
import type { Step } from "./step.js"
import { takeTurn, type Waiting } from "./turn.js"

export interface Transacting<R>
  extends StepOptions, Pick<Options<R>, "approve" | "session">, Pick<Concluding<R>, "mayBeRemoved"> {
  /** Without it, the wait for the turn ends only with an interruption. */
  readonly waiting?: Waiting | undefined
  readonly action: OpenStep["action"]
  readonly onProgress?: ((files: number) => void) | undefined
}

export interface Transacted<A, E, End = Ending> {
  readonly exit: Exit.Exit<A, E>
  readonly ending: End
}

type Within<R> = Transacting<R> & Pick<Concluding<R>, "approved" | "restore">

/** Runs the action, and tells whether it has started a child process that can be found again. */
const act = <A, E, R>(action: Effect.Effect<A, E, R>, { plan }: Step, { restore }: Within<unknown>) =>
  Effect.gen(function* () {
    const outer = yield* Enclosing
    let hasChild = false
    const onChild = (): void => {
      hasChild = true
      outer.onChild?.()
    }
    const inner = { ...outer, ids: [...outer.ids, plan.id], onChild }
    const exit = yield* Effect.exit(restore(Effect.provideService(action, Enclosing, inner)))
    return { exit, hasChild }
  })

const inTurn = <A, E, R, R2>(
  action: Effect.Effect<A, E, R>,
  options: Within<R2>
): Effect.Effect<Transacted<A, E, Ending | SetAside>, Blocked | Unjudged, R | R2 | Covenant> =>
  // The scope is passed by hand, so that it does not take over the action's own resources.
  Effect.scopedWith(
    Effect.fnUntraced(function* (scope) {
      const { restore, store, background } = options
      const { turn, planned } = yield* restore(Scope.extend(takeTurn(yield* planStep(options), options.waiting), scope))
      const { plan, home } = planned

      // A step that ends with no verdict stays pending, unless its action has not begun.
      const file = { kind: "command", id: plan.id, holder: thisProcess() } as const
      let hasActed = false
      yield* Scope.addFinalizer(scope, Effect.ignore(onStore(() => (hasActed ? abandon : removeOpen)(home, file))))
      const { step, notes, families } = yield* restore(Scope.extend(beginStep(planned, file, options), scope))
      yield* Scope.extend(
        (yield* Workspace).openSteps.add({ id: plan.id, root: plan.root, store, action: options.action }),
        scope
      )

      hasActed = true
      const { exit, hasChild } = yield* act(action, step, options)
      const isInterrupted = Exit.isInterrupted(exit)
      if (hasChild && (isInterrupted || background === "end")) yield* endProcessesOf(step)

      const ending = yield* conclude(step, { ...options, turn, approve: isInterrupted ? undefined : options.approve })
      yield* watchOver(planned, hasChild && ending._tag === "Kept" ? [...families, plan.id] : families)
      if (ending._tag === "Kept") return { exit, ending: { ...ending, notes: [...notes, ...ending.notes] } }
      if (ending._tag === "SetAside") return { exit, ending }
      // An interruption stays an interruption, so its refusal can only be logged.
      if (isInterrupted) yield* Effect.logWarning(`${ending.refusal._tag}: ${withAccount(ending).reason}`)
      return { exit, ending: { ...ending, account: [...notes, ending.account].join("\n") } }
    })
  )

/** Waits for the answer with the turn given up. After a yes, a new step makes the same changes again. */
const resume = <R>(
  { question, asked, refused }: SetAside,
  options: Within<R>
): Effect.Effect<Ending, never, R | Covenant> =>
  Effect.gen(function* () {
    const answer = yield* Effect.ensuring(options.restore(Fiber.await(question)), Fiber.interrupt(question))
    if (!Exit.isSuccess(answer) || !answer.value) return refused
    yield* recordApproval(asked.receipts)
    const redo = Effect.gen(function* () {
      const planned = yield* planStep({ ...options, tool: "approve" })
      const { left, failures } = yield* takeBack(planned, {
        from: refused.record!,
        changes: refused.record!.undone,
        paths: [],
        whenChanged: "stop"
      })
      const obstacles = [...left.map((label) => `${label} has changed since`), ...failures]
      if (obstacles.length > 0) yield* Effect.fail(new Unjudged({ kind: "InvalidInput", reason: someOf(obstacles) }))
    })
    const { exit, ending } = yield* inTurn(Effect.uninterruptible(redo), { ...options, approved: asked })
    yield* exit
    return ending._tag === "SetAside" ? yield* resume(ending, options) : ending
  }).pipe(
    Effect.catchAll(({ reason }) =>
      Effect.succeed({ ...refused, account: `${refused.account}\nApproved, but not redone: ${reason}` })
    )
  )

/** Fails only if the step could not begin, or was left with no verdict. */
export const transact = <A, E, R, R2>(
  action: Effect.Effect<A, E, R>,
  options: Transacting<R2>
): Effect.Effect<Transacted<A, E>, Blocked | Unjudged, R | R2 | Covenant> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      const { exit, ending } = yield* inTurn(action, { ...options, restore })
      if (Exit.isInterrupted(exit)) return yield* exit as Exit.Exit<never, never>
      return { exit, ending: ending._tag === "SetAside" ? yield* resume(ending, { ...options, restore }) : ending }
    })
  ).pipe(Effect.withSpan("Transaction.run"))

/** The transaction's outcome as `Transaction.run` gives it. */
export const resultOf = <A, E>({
  exit,
  ending
}: Transacted<A, E>): Effect.Effect<Result<A>, E | Blocked | Unjudged> => {
  if (ending._tag === "Refused") return Effect.fail(withAccount(ending))
  const { record, changes, findings, notes } = ending
  const advisories = ending.advisories + notes.map((note) => `${note}\n`).join("")
  return Effect.map(exit, (value) => ({ value, id: record.id, changes, advisories, findings }))
}

export const runTransaction = <A, E, R, R2>(
  action: Effect.Effect<A, E, R>,
  options: Options<R2>
): Effect.Effect<Result<A>, E | Blocked | Unjudged, R | R2 | Covenant> =>
  Effect.gen(function* () {
    const mistake = refuseTransactionOptions(options)
    if (mistake !== undefined) return yield* Effect.fail(unjudged(mistake))
    // What the check would refuse after the action is refused before it.
    const { actor, session, tool = "transaction" } = options
    const request = checkRequest(
      { ...options, input: { toolCalls: [], subagentSpawns: [], userMessages: [], actor, session } },
      "input"
    )
    if (Either.isLeft(request)) return yield* Effect.fail(request.left)
    return yield* resultOf(yield* transact(action, { ...options, tool, action: "program" }))
  })
