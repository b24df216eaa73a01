// What a transaction's action cannot learn or pass on through Effect's context: that ends at a promise, and an agent
// harness runs its tools behind promises. So this process keeps lists.
import * as Effect from "effect/Effect"
import type { Input } from "../core/request.js"
import { announceWrites, Enclosing, type Surrounding, surrounding } from "../verbs/guardedWrites.js"
import { rootKey } from "./writeLock.js"

/** Keeps `entry` in `list` while `self` runs. */
export const listedWhile = <Entry, A, E, R>(
  list: Set<Entry>,
  entry: Entry,
  self: Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> =>
  Effect.acquireUseRelease(
    Effect.sync(() => list.add(entry)),
    () => self,
    () => Effect.sync(() => list.delete(entry))
  )

/** The announcements of the approved writes that are under way. */
const approvedWrites = new Set<Effect.Effect<void>>()

/**
 * Runs a write that a person has approved. Any transaction that judged it again would undo it, so it is announced as
 * the work of no action, and also to the transactions that open before it has landed.
 */
export const asApprovedWrite = <A, E, R>(
  write: Effect.Effect<A, E, R>,
  repoRoot: string,
  input: Pick<Input, "toolCalls">
): Effect.Effect<A, E, R> => {
  const announce = Effect.provideService(announceWrites(repoRoot, input), Enclosing, { ids: [], isJudging: false })
  return listedWhile(approvedWrites, announce, Effect.zipRight(announce, write))
}

/** Run it at the start of a transaction's action. */
export const announceApprovedWrites: Effect.Effect<void> = Effect.suspend(() =>
  Effect.all([...approvedWrites], { discard: true })
)

/** The action of a user's own `Transaction.run`, which may be an agent's whole turn. */
export interface UserAction {
  readonly root: string
  readonly isChangeSet: boolean
  readonly surrounding: Surrounding
}

const userActions = new Set<UserAction>()

export const asUserAction = <A, E, R>(
  action: Effect.Effect<A, E, R>,
  options: { readonly repoRoot: string; readonly changeSet?: boolean | undefined }
): Effect.Effect<A, E, R> =>
  Effect.gen(function* () {
    yield* announceApprovedWrites
    const root = rootKey(options.repoRoot)
    const open = { root, isChangeSet: options.changeSet === true, surrounding: yield* surrounding }
    return yield* listedWhile(userActions, open, action)
  })

/** The user's actions that are running on a root, the outermost first. */
export const userActionsOn = (repoRoot: string): ReadonlyArray<UserAction> =>
  [...userActions].filter(({ root }) => root === rootKey(repoRoot))
