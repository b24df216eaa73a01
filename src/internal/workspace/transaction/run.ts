// One transaction: wait for the root, take a checkpoint, run the action, judge, and keep or undo.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import { checkChangeSet, type Covenant } from "../../../Covenant.js"
import type { Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import { endFamily } from "../../verbs/descendants.js"
import { invalidInput, unjudged } from "../../verbs/failures.js"
import { Enclosing, surrounding } from "../../verbs/guardedWrites.js"
import { checkRequest } from "../../verbs/requests.js"
import { enterRoot } from "../../verbs/root.js"
import {
  acceptYes,
  conclude,
  type Judged,
  type Refusal,
  type Restore,
  type SetAside,
  type Setup,
  shielded
} from "./conclude.js"
import { begin, type Open } from "./journal.js"
import { onFiles, withAccount } from "./judge.js"
import { bringBack } from "./kept.js"
import { closeInnerLevels, type Lock } from "./lock.js"
import type { Options, Result } from "./models.js"
import { shareGuardedWrites } from "./notices.js"
import { defaultMaxFileBytes, defaultMaxStoreBytes, refuseTransactionOptions } from "./options.js"
import { holdingRoot, settlePending } from "./recovery.js"
import { readRules } from "./rules.js"
import { homeOf } from "./store.js"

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
    if (Either.isLeft(request)) return yield* Effect.fail(request.left)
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
  )
