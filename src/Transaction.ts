/**
 * Judges what an action really changed, and undoes what breaks a rule.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import * as Transaction from "polydeukes-effect/Transaction"
 *
 * export const format = (runFormatter: Effect.Effect<void>) =>
 *   runFormatter.pipe(
 *     Transaction.run({ repoRoot: "." }),
 *     Effect.map(({ changes }) => `changed ${changes.length} files`),
 *     Effect.catchTag("Blocked", ({ reason }) => Effect.succeed(reason))
 *   )
 * ```
 *
 * @since 0.1.0
 */
import type * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import type * as Covenant from "./Covenant.js"
import type { Call, Change, Options, Result } from "./internal/workspace/transaction/models.js"
import type { Settings } from "./internal/workspace/transaction/options.js"
import { runTransaction } from "./internal/workspace/transaction/run.js"
import type { Blocked, Unjudged } from "./Verdict.js"

export type { Call, Change, Options, Result, Settings }

/**
 * Takes a checkpoint, runs the action, and judges its changes however it ends. If they are not Upheld, it undoes the
 * refused changes and fails with the refusal, whose reason ends by saying what was undone. The step is recorded in the
 * history either way. Transactions on the same root run one at a time.
 *
 * @since 0.1.0
 * @category combinators
 */
export const run: {
  <R2 = never>(
    options: Options<R2>
  ): <A, E, R>(
    action: Effect.Effect<A, E, R>
  ) => Effect.Effect<Result<A>, E | Blocked | Unjudged, R | R2 | Covenant.Covenant>
  <A, E, R, R2 = never>(
    action: Effect.Effect<A, E, R>,
    options: Options<R2>
  ): Effect.Effect<Result<A>, E | Blocked | Unjudged, R | R2 | Covenant.Covenant>
} = dual(2, runTransaction)
