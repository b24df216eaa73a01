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

export interface Announcer {
  readonly announce: (repoRoot: string, changes: ReadonlyArray<FileChange>, within: ReadonlyArray<string>) => void
  /** Tells transactions that have opened since of the latest writes. */
  readonly repeat: () => void
}

let announcer: Announcer | undefined

export const useAnnouncer = (chosen: Announcer): void => {
  announcer = chosen
}

/** Run it before writing what a person has approved. `checkCovenant` does it for what is Upheld. */
export const announceWrites = (repoRoot: string, { toolCalls }: Pick<Input, "toolCalls">): Effect.Effect<void> => {
  const changes = toolCalls.flatMap(({ fileChange }) => fileChange ?? [])
  if (changes.length === 0) return Effect.void
  return Effect.map(surrounding, ({ ids, isJudging }) => {
    if (!isJudging) announcer?.announce(repoRoot, changes, ids)
  })
}

/** Run it after a slow write, since a transaction in another process may have opened between the check and the write. */
export const repeatAnnouncements: Effect.Effect<void> = Effect.sync(() => announcer?.repeat())
