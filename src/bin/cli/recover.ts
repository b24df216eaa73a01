import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { enterRoot } from "../../internal/verbs/root.js"
import { forgetJournal, type Open, reopen } from "../../internal/workspace/transaction/journal.js"
import { onFiles } from "../../internal/workspace/transaction/judge.js"
import { bringBack, type Kept, listKept } from "../../internal/workspace/transaction/kept.js"
import { holderOf, type Lock } from "../../internal/workspace/transaction/lock.js"
import { observe } from "../../internal/workspace/transaction/observe.js"
import { defaultMaxFileBytes, defaultMaxStoreBytes } from "../../internal/workspace/transaction/options.js"
import { holdingRoot, withPending } from "../../internal/workspace/transaction/recovery.js"
import { movesBack } from "../../internal/workspace/transaction/refs.js"
import { labelOf } from "../../internal/workspace/transaction/rewrite.js"
import { homeOf, journalIn, levelFolder } from "../../internal/workspace/transaction/store.js"
import { clausesFor, someOf, undo } from "../../internal/workspace/transaction/undo.js"
import type { Unjudged } from "../../Verdict.js"
import { type Command, makeCommand, text, toggle } from "./command.js"
import { root } from "./engine.js"
import { store } from "./exec.js"
import { exitWith, mistake, print, Stop } from "./output.js"

const nothingPending = "Nothing is pending."

const describePending = async (pending: Open): Promise<string> => {
  const { differences, refs } = await observe(pending)
  const files = differences.map((difference) => {
    const verb = difference.before === undefined ? "created" : difference.after === undefined ? "deleted" : "changed"
    return `  ${verb} ${labelOf(difference)}`
  })
  const moves = refs.flatMap((each) => movesBack(...each)).map(({ ref }) => `  moved ${ref}`)
  const heading = `Pending: ${pending.plan.tool}, begun at ${pending.startedAt}. Settle it with --undo or --keep.`
  return [heading, ...files, ...moves].join("\n")
}

const describeKept = ({ id, keptAt, tool, targets, moves }: Kept): string =>
  `  ${id}  ${keptAt}  ${tool}: ${someOf([...targets.map(labelOf), ...moves.map(({ ref }) => ref)])}`

/** It only reads, so it waits for no running transaction. */
const listing = async (home: string): Promise<string> => {
  const level = levelFolder(home, 0)
  const holder = holderOf(level)
  const pending = holder === undefined ? await reopen(home, level) : undefined
  const state = pending ? await describePending(pending).finally(pending.close) : nothingPending
  const kept = listKept(home).map(describeKept)
  return [
    holder === undefined ? state : `A transaction is running, in process ${holder.pid}.`,
    kept.length === 0 ? "Nothing is kept." : "Kept from undos. Bring one back with --restore ID.",
    ...kept
  ].join("\n")
}

type Settling = (home: string, lock: Lock) => Effect.Effect<void, Unjudged | Stop>

const undoPending: Settling = (home, lock) =>
  withPending(home, lock, (pending) =>
    Effect.gen(function* () {
      if (pending === undefined) return yield* print(nothingPending)
      const { account, isComplete } = yield* Effect.promise(() => undo(pending, undefined))
      yield* print(account)
      yield* exitWith(isComplete ? 0 : 3)
    })
  )

const keepPending: Settling = (home, lock) =>
  journalIn(lock.level) === undefined
    ? print(nothingPending)
    : withPending(home, lock, (pending) => onFiles("cannot use the store", () => pending?.settle())).pipe(
        // A journal that cannot be read must not bar the root for ever.
        Effect.catchAll(() => onFiles("cannot use the store", () => forgetJournal(lock.level))),
        Effect.flatMap(() => print("The changes are kept."))
      )

const restoreKept =
  (id: string): Settling =>
  (home, lock) =>
    Effect.gen(function* () {
      if (journalIn(lock.level))
        return yield* mistake("a transaction is pending: settle it with --undo or --keep first")
      const keeping = { home, tool: "recover", maxFileBytes: defaultMaxFileBytes, maxStoreBytes: defaultMaxStoreBytes }
      const replaced = yield* onFiles("cannot restore", () => bringBack(keeping, id, true))
      const { keptId, remarks, failures } = replaced
      const done = `Brought back ${id}: ${clausesFor(replaced).join("; ") || "no change"}.`
      yield* print([done, ...remarks, `What this displaced is kept as ${keptId}.`].join("\n"))
      if (failures.length > 0) return yield* mistake(`not restored: ${someOf(failures)}`)
    })

export const recover: Command = makeCommand({
  description: "List what a killed transaction left pending and what undos have kept, or settle either.",
  options: {
    root,
    undo: toggle("Undo the pending transaction."),
    keep: toggle("Accept the pending transaction's changes, unjudged."),
    restore: text("ID", "Bring back what an undo displaced, unjudged."),
    store
  },
  run: (given) =>
    Effect.gen(function* () {
      const chosen = [given.undo && undoPending, given.keep && keepPending, given.restore && restoreKept(given.restore)]
      const [settle, second] = chosen.filter((each) => typeof each === "function")
      if (second !== undefined) return yield* mistake("give only one of --undo, --keep and --restore")
      const entered = enterRoot(given.root)
      if (typeof entered !== "string") return yield* mistake(entered.reason)
      const home = yield* onFiles("cannot use the store", () => homeOf(entered, given.store))
      if (settle === undefined)
        return yield* Effect.flatMap(
          onFiles("cannot list", () => listing(home)),
          print
        )
      if (!existsSync(home) && given.restore === undefined) return yield* print(nothingPending)
      yield* Effect.uninterruptibleMask((restore) => holdingRoot(home, restore, (lock) => settle(home, lock)))
    }).pipe(
      Effect.mapError((error) => (error instanceof Stop ? error : new Stop({ status: 3, complaint: error.reason })))
    )
})
