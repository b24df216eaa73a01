// Makes a write under `guard` a step, so that it is in the history, and so that no transaction undoes it.
import * as Effect from "effect/Effect"
import type { Request } from "../../../Covenant.js"
import type { Upheld } from "../../../Verdict.js"
import { Workspace } from "../service/workspace.js"
import { thisProcess } from "../store/openSteps.js"
import { planStep } from "./plan.js"
import { asWriteStep, beginWrite, changesIn } from "./write.js"

/**
 * Records a write under `guard`. `guard` has no `store` option, so the write goes to the default store and to the store
 * of each open transaction.
 */
export const asGuardedWrite = <A, E, R>(
  action: Effect.Effect<A, E, R>,
  request: Extract<Request, { input: unknown }>,
  verdict: Upheld
): Effect.Effect<A, E, R> =>
  Effect.gen(function* () {
    const { input, repoRoot, enforce } = request
    const stores = new Set([undefined, ...(yield* Workspace).openSteps.all().map(({ store }) => store)])
    const homes = new Set<string>()
    let write = action
    for (const store of stores) {
      const begin = Effect.gen(function* () {
        const planned = yield* planStep({ repoRoot, enforce, store, tool: input.toolCalls[0]!.name })
        if (homes.size === homes.add(planned.home).size) return
        const open = yield* beginWrite(planned, changesIn(input), { verdict, isApproved: false }, thisProcess())
        write = asWriteStep(write, planned, open)
      })
      yield* Effect.catchAll(begin, ({ reason }) => Effect.logWarning(`a write goes unrecorded: ${reason}`))
    }
    return yield* write
  })
