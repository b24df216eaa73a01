// One transaction: wait for the root, take a checkpoint, run the action, judge, and keep or undo.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { checkChangeSet, type Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import { isApproved, recordApproval } from "../../verbs/approval.js"
import { endFamily } from "../../verbs/descendants.js"
import { invalidInput, unjudged } from "../../verbs/failures.js"
import { Enclosing, surrounding } from "../../verbs/guardedWrites.js"
import { checkRequest } from "../../verbs/requests.js"
import { enterRoot } from "../../verbs/root.js"
import type { Plan } from "./checkpoint.js"
import { approvalKey } from "./edit.js"
import { begin, type Open } from "./journal.js"
import { onFiles, withAccount } from "./judge.js"
import { bringBack } from "./kept.js"
import { closeInnerLevels, type Lock, untilWanted } from "./lock.js"
import type { Call, Options, Result } from "./models.js"
import { shareGuardedWrites } from "./notices.js"
import { observe, type Observed } from "./observe.js"
import { defaultMaxFileBytes, defaultMaxStoreBytes, refuseTransactionOptions } from "./options.js"
import { holdingRoot, settlePending } from "./recovery.js"
import { review, type Review, sparedPaths } from "./review.js"
import { readRules } from "./rules.js"
import { homeOf } from "./store.js"
import { undo } from "./undo.js"

type Restore = <A, E, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>

type Refusal = Blocked | Unjudged

type Judged = Extract<Review, { observed: Observed }>

interface Setup<R> {
  readonly options: Options<R>
  readonly plan: Omit<Plan, "id">
  readonly home: string
  readonly approved: Set<string>
  /** Makes a step interruptible, if the caller is. */
  readonly restore: Restore
}

/** A question that is still open. Its changes were undone, so that another transaction could have the root. */
interface SetAside {
  readonly question: Fiber.Fiber<boolean>
  readonly asked: Judged
  readonly keptId: string
  readonly refusal: Refusal
}

/** Runs to its end even in an interrupted fiber, while the deadlines inside it still work. */
const shielded = <A, E, R>(self: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.flatMap(Effect.forkDaemon(Effect.interruptible(self)), Fiber.join)

const openTransaction = <R>({ options, plan, home }: Setup<R>, lock: Lock, id: string) =>
  Effect.gen(function* () {
    const { repoRoot, enforce, configLayer, telemetryPath, executable, timeout } = options
    yield* settlePending(home, lock, { executable, timeout })
    const rules = yield* onFiles("cannot read the rules", () => readRules(plan.root, configLayer))
    if (rules.config === undefined || rules.config instanceof Fault) {
      // The judge says what is wrong with the config. Only a judge of the user's own can do without one.
      yield* checkChangeSet({ repoRoot, enforce, configLayer, telemetryPath, executable, timeout, diff: "" })
      if (rules.config) return yield* Effect.fail(invalidInput(`cannot tell what is guarded: ${rules.config.message}`))
    }
    const what = "no checkpoint could be taken, so nothing was run"
    return yield* onFiles(what, () => begin(home, lock.level, { ...plan, id }, rules, !options.reportOnly))
  })

/** Runs the action, and waits until nothing that it started can change a file. */
const perform = <A, E, R>(action: Effect.Effect<A, E, R>, open: Open, lock: Lock, restore: Restore) =>
  Effect.gen(function* () {
    const outer = yield* surrounding
    let hasChild = false
    const inner = { ids: [...outer.ids, open.plan.id], isJudging: false, onChild: () => void (hasChild = true) }
    const exit = yield* Effect.exit(restore(Effect.provideService(action, Enclosing, inner)))
    yield* onFiles("cannot end what the action started", async () => {
      if (hasChild) await endFamily(open.plan.id)
      await closeInnerLevels(open.home, lock.depth)
    })
    return exit
  })

/** `shown` is what a person was asked about, since when the tree may have changed again. */
const takeBack = <R>({ options }: Setup<R>, open: Open, reviewed: Review, shown: Observed | undefined) =>
  Effect.gen(function* () {
    if (options.reportOnly) {
      yield* onFiles("cannot use the store", open.settle)
      return {
        account: "Nothing was undone, since this transaction only reports.",
        isComplete: true,
        keptId: undefined
      }
    }
    // If this look fails, so does the one in `undo`, which reports it.
    const observed =
      (shown === undefined && reviewed.observed) || (yield* Effect.promise(() => observe(open).catch(() => undefined)))
    const spared = observed && (yield* shielded(sparedPaths(open, observed, shown, options)))
    return yield* Effect.promise(() => undo(open, observed, spared))
  })

const acceptYes = <R>({ approved }: Setup<R>, asked: Judged): Effect.Effect<void, Unjudged> =>
  Effect.map(Effect.forEach(asked.refusals, recordApproval), () => {
    approved.clear()
    for (const edit of asked.edits) approved.add(approvalKey(edit))
  })

const callFor = (tool: string, { edits }: Judged): Call => ({
  tool,
  changes: edits.map(({ path, kind, committed, pre, post }) => ({ path, kind, committed, pre, post }))
})

/** Judges until the changes are kept, undone or set aside. */
const conclude = <R>(
  setup: Setup<R>,
  open: Open,
  lock: Lock,
  mayAsk: boolean
): Effect.Effect<Judged | SetAside, Refusal, R | Covenant> =>
  Effect.gen(function* () {
    const { options, approved, restore } = setup
    const { approve, executable, timeout, session } = options
    let firstShown: Observed | undefined
    for (;;) {
      const reviewed = yield* shielded(
        review(open, { executable, timeout, session, approved, keepsText: approve !== undefined })
      )
      const refuse = (refusal: Refusal) =>
        Effect.flatMap(takeBack(setup, open, reviewed, firstShown), ({ account }) =>
          Effect.fail(withAccount(refusal, account))
        )
      if (reviewed.observed === undefined) return yield* refuse(reviewed.refusal)
      const { refusal } = reviewed
      if (refusal === undefined) return yield* Effect.as(onFiles("cannot use the store", open.settle), reviewed)
      if (!mayAsk || approve === undefined || refusal.fault !== undefined) return yield* refuse(refusal)

      firstShown ??= reviewed.observed
      const question = yield* Effect.fork(
        Effect.interruptible(isApproved(approve, refusal, callFor(open.plan.tool, reviewed)))
      )
      const wanted = Effect.as(
        Effect.promise((signal) => untilWanted(lock, signal)),
        "wanted" as const
      )
      const answered = Effect.map(Fiber.await(question), (exit) => Exit.isSuccess(exit) && exit.value)
      const answer = yield* Effect.exit(
        restore(Effect.raceFirst(Effect.interruptible(answered), Effect.interruptible(wanted)))
      )
      if (Exit.isSuccess(answer) && answer.value === true) {
        yield* Effect.catchAll(acceptYes(setup, reviewed), refuse)
        continue
      }
      const { account, isComplete, keptId = "" } = yield* takeBack(setup, open, reviewed, firstShown)
      if (Exit.isSuccess(answer) && answer.value === "wanted" && isComplete) {
        return { question, asked: reviewed, keptId, refusal: withAccount(refusal, account) }
      }
      yield* Fiber.interrupt(question)
      return yield* Exit.isFailure(answer) ? Effect.failCause(answer.cause) : Effect.fail(withAccount(refusal, account))
    }
  })

const transact = <A, E, R, R2>(action: Effect.Effect<A, E, R>, setup: Setup<R2>) =>
  holdingRoot(setup.home, setup.restore, (lock, id) =>
    Effect.acquireUseRelease(
      shielded(openTransaction(setup, lock, id)),
      (open) =>
        Effect.gen(function* () {
          const exit = yield* perform(action, open, lock, setup.restore)
          const isInterrupted = Exit.isInterrupted(exit)
          const concluded = conclude(setup, open, lock, !isInterrupted)
          // An interruption stays an interruption, so its refusal can only be logged.
          const interrupted = (refusal: Refusal) =>
            Effect.flatMap(Effect.logWarning(`${refusal._tag}: ${refusal.reason}`), () => exit as Exit.Exit<never, E>)
          return { exit, outcome: yield* isInterrupted ? Effect.catchAll(concluded, interrupted) : concluded }
        }),
      (open) => Effect.promise(open.close)
    )
  )

/** Waits for the answer with the root free. After a yes, a new transaction makes the same changes again. */
const resume = <R>(
  setup: Setup<R>,
  { question, asked, keptId, refusal }: SetAside
): Effect.Effect<Judged, Refusal, R | Covenant> =>
  Effect.gen(function* () {
    const answer = yield* Effect.ensuring(setup.restore(Fiber.await(question)), Fiber.interrupt(question))
    if (!Exit.isSuccess(answer) || !answer.value) return yield* Effect.fail(refusal)
    yield* acceptYes(setup, asked)
    if (keptId === "") return asked
    const redo = onFiles("Approved, but not redone", async () => {
      const { failures } = await bringBack({ ...setup.plan, home: setup.home }, keptId, false)
      if (failures.length > 0) throw new Error(failures.join(", "))
    })
    const { exit, outcome } = yield* transact(Effect.uninterruptible(redo), setup)
    yield* Effect.mapError(exit, ({ reason }) => withAccount(refusal, reason))
    return "question" in outcome ? yield* resume(setup, outcome) : { ...asked, edits: outcome.edits }
  })

const prepare = <R>(options: Options<R>, restore: Restore): Effect.Effect<Setup<R>, Unjudged> =>
  Effect.gen(function* () {
    const mistake = refuseTransactionOptions(options)
    if (mistake !== undefined) return yield* Effect.fail(unjudged(mistake))
    const { enforce, configLayer, telemetryPath, actor, session, tool = "transaction" } = options
    // What the check would refuse after the action is refused before it.
    const input = { toolCalls: [], subagentSpawns: [], userMessages: [], actor, session }
    const request = checkRequest({ ...options, input }, "input")
    if (request._tag === "Left") return yield* Effect.fail(request.left)
    const root = enterRoot(options.repoRoot)
    if (typeof root !== "string") return yield* Effect.fail(root)
    const {
      changeSet = false,
      include = [],
      maxFileBytes = defaultMaxFileBytes,
      maxStoreBytes = defaultMaxStoreBytes
    } = options
    // The limits go into JSON, which has no infinity.
    const limits = {
      maxFileBytes: Math.min(maxFileBytes, 2 ** 28),
      maxStoreBytes: Math.min(maxStoreBytes, Number.MAX_SAFE_INTEGER)
    }
    const plan = { root, tool, enforce, configLayer, telemetryPath, actor, changeSet, include, ...limits }
    const home = yield* onFiles("cannot use the store", () => homeOf(root, options.store))
    return { options, plan, home, approved: new Set(), restore }
  })

export const runTransaction = <A, E, R, R2>(
  action: Effect.Effect<A, E, R>,
  options: Options<R2>
): Effect.Effect<Result<A>, E | Refusal, R | R2 | Covenant> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      shareGuardedWrites()
      const setup = yield* prepare(options, restore)
      const { exit, outcome } = yield* transact(action, setup)
      const { edits, advisories, findings } = "question" in outcome ? yield* resume(setup, outcome) : outcome
      const changes = edits.map(({ path, kind, committed }) => ({ path, kind, committed }))
      return { value: yield* exit, changes, advisories, findings }
    })
  ).pipe(Effect.withSpan("Transaction.run"))
