// A transaction must not undo a write that was judged by itself, so every Upheld file change is announced. This half
// loads no Node module; the engines' layers and `Transaction` plug in the half that reaches open transactions.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { FileChange, Input } from "../core/request.js"

export interface Surrounding {
  /** The transactions whose action this fiber is a part of, the outermost first. */
  readonly ids: ReadonlyArray<string>
  /** A transaction's own checks describe what has happened, and announce no write. */
  readonly isJudging: boolean
  /** Tells the innermost transaction that a child process carries its id. */
  readonly onChild?: (() => void) | undefined
}

export class Enclosing extends Context.Tag("polydeukes-effect/EnclosingTransactions")<Enclosing, Surrounding>() {}

const outside: Surrounding = { ids: [], isJudging: false }

export const surrounding: Effect.Effect<Surrounding> = Effect.map(Effect.serviceOption(Enclosing), (found) =>
  Option.getOrElse(found, () => outside)
)

export interface Writes {
  readonly repoRoot: string
  readonly changes: ReadonlyArray<FileChange>
}

export interface Announcer {
  /** They are permitted, and may never be made. */
  readonly permitted: (writes: Writes, within: ReadonlyArray<string>, stage: "checked" | "approved") => void
  /** They are about to be made. Call the result once that has ended, in whatever way. */
  readonly writing: (writes: Writes, within: ReadonlyArray<string>) => () => void
  /** The latest permitted writes on each root have landed, if their text is on disk. */
  readonly confirm: () => void
}

let announcer: Announcer | undefined

export const useAnnouncer = (chosen: Announcer): void => {
  announcer = chosen
}

/** Where `guard` collects the writes that its check upholds. */
export class UpheldWrites extends Context.Tag("polydeukes-effect/UpheldWrites")<UpheldWrites, Array<Writes>>() {}

const writesIn = (repoRoot: string, { toolCalls }: Pick<Input, "toolCalls">): Writes => ({
  repoRoot,
  changes: toolCalls.flatMap(({ fileChange }) => fileChange ?? [])
})

/** `checkCovenant` runs it for what is Upheld. */
export const announceCheck = (repoRoot: string, input: Pick<Input, "toolCalls">): Effect.Effect<void> =>
  Effect.zipWith(surrounding, Effect.serviceOption(UpheldWrites), ({ ids, isJudging }, collected) => {
    if (isJudging) return
    const writes = writesIn(repoRoot, input)
    announcer?.permitted(writes, ids, "checked")
    if (Option.isSome(collected)) collected.value.push(writes)
  })

/** Runs the action that makes Upheld writes. Open transactions take those on trust. */
export const makingWrites = <A, E, R>(writes: Writes, action: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(
    Effect.map(surrounding, ({ ids }) => announcer?.writing(writes, ids)),
    () => action,
    (end) => Effect.sync(() => end?.())
  )

/** Run it before writing what a person has approved. */
export const announceWrites = (repoRoot: string, input: Pick<Input, "toolCalls">): Effect.Effect<void> =>
  Effect.map(surrounding, ({ ids }) => announcer?.permitted(writesIn(repoRoot, input), ids, "approved"))

/** Run it after a write that was not made through `guard`, with the root's write lock held since its check. */
export const repeatAnnouncements: Effect.Effect<void> = Effect.sync(() => announcer?.confirm())
