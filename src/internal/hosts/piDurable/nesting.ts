// Which open transactions a call is a part of. The harness runs its tools behind promises, so no fiber can tell.
import type { ToolExecutionApi } from "@earendil-works/pi-durable"
import * as Effect from "effect/Effect"
import { Enclosing, type Surrounding, surrounding } from "../../verbs/guardedWrites.js"
import { userActionsOn } from "../../workspace/openActions.js"

/** The transaction around a mapped tool that is still running. */
export interface OpenTransaction {
  readonly surrounding: Surrounding
  /** Whether the tool may be waiting for this other call. */
  readonly admits: (other: ToolExecutionApi) => boolean
}

/** The transactions that the guard was made in, if any, and those of `others`. */
const alsoWithin = (others: ReadonlyArray<{ readonly surrounding: Surrounding }>): Effect.Effect<Surrounding> =>
  Effect.map(surrounding, (own) => ({
    ids: [...new Set([...own.ids, ...others.flatMap((other) => other.surrounding.ids)])],
    isJudging: false
  }))

/** A command nests in whatever may be waiting for it: a user's own transaction, or that of a mapped tool. */
export const aroundCommand = (
  repoRoot: string,
  open: ReadonlySet<OpenTransaction>,
  api: ToolExecutionApi
): Effect.Effect<Surrounding> =>
  Effect.suspend(() => alsoWithin([...userActionsOn(repoRoot), ...[...open].filter(({ admits }) => admits(api))]))

/** A change set leaves out the writes of bystanders, so it would judge a whole turn without the agent's own. */
export const inOpenChangeSets = <A, E, R>(call: Effect.Effect<A, E, R>, repoRoot: string): Effect.Effect<A, E, R> => {
  const turns = userActionsOn(repoRoot).filter(({ isChangeSet }) => isChangeSet)
  if (turns.length === 0) return call
  return Effect.flatMap(alsoWithin(turns), (around) => Effect.provideService(call, Enclosing, around))
}
