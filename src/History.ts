/**
 * Reads the steps that guards and transactions have recorded, and takes them back. It needs no layer.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import * as History from "polydeukes-effect/History"
 *
 * export const refusedCommands = Effect.map(History.list({ repoRoot: ".", refused: true }), (steps) =>
 *   steps.map(({ command, tool }) => command ?? tool)
 * )
 * ```
 *
 * @since 0.1.0
 */
import * as Effect from "effect/Effect"
import { argument, filePath, optionsChecker } from "./internal/core/options.js"
import { arrayOf, boolean, expecting, optional } from "./internal/core/shape.js"
import { unjudged } from "./internal/verbs/failures.js"
import type { Change, Options, RuleCount, Step, Undone, UndoOptions } from "./internal/workspace/history/models.js"
import { countRules, diffOf, findRecords, recordWithId, stepOf } from "./internal/workspace/history/read.js"
import { undoStep } from "./internal/workspace/history/undo.js"
import { onStore } from "./internal/workspace/service/attempt.js"
import { type Planned, planStep } from "./internal/workspace/steps/plan.js"
import { secretsOf } from "./internal/workspace/steps/secrets.js"
import type { Unjudged } from "./Verdict.js"

export type { Change, Options, RuleCount, Step, Undone, UndoOptions }

const flag = optional(boolean)

const refuseOptions = optionsChecker({
  repoRoot: filePath,
  store: optional(filePath),
  configLayer: optional(filePath),
  refused: flag,
  limit: optional(expecting("a positive number", (value) => typeof value === "number" && value > 0)),
  id: optional(argument),
  paths: optional(arrayOf(filePath)),
  force: flag
})

const open = (options: Options & { readonly configLayer?: string | undefined }): Effect.Effect<Planned, Unjudged> =>
  Effect.suspend(() => {
    const mistake = refuseOptions(options)
    const { repoRoot, store, configLayer } = options
    return mistake ? Effect.fail(unjudged(mistake)) : planStep({ repoRoot, store, configLayer, tool: "history" })
  })

/**
 * Lists the steps, newest first. With `refused`, it lists only those that were Blocked or Unjudged.
 *
 * @since 0.1.0
 * @category reading
 */
export const list = (
  options: Options & { readonly refused?: boolean | undefined; readonly limit?: number | undefined }
): Effect.Effect<ReadonlyArray<Step>, Unjudged> =>
  Effect.gen(function* () {
    const { home, plan } = yield* open(options)
    const records = yield* findRecords(home, ({ verdict }) => !options.refused || verdict !== "Upheld", options.limit)
    const masker = (yield* secretsOf(plan.root)).forRecords()
    return records.map((record) => stepOf(record, masker))
  }).pipe(Effect.withSpan("History.list"))

/**
 * Returns one step, with a unified diff of everything that it changed, including any part that was undone.
 *
 * @since 0.1.0
 * @category reading
 */
export const get = (
  options: Options & { readonly id: string }
): Effect.Effect<Step & { readonly diff: string }, Unjudged> =>
  Effect.gen(function* () {
    const { home, plan } = yield* open(options)
    const record = yield* recordWithId(home, options.id)
    const secrets = yield* secretsOf(plan.root)
    return { ...stepOf(record, secrets.forRecords()), diff: yield* onStore(() => diffOf(home, record, secrets)) }
  }).pipe(Effect.withSpan("History.get"))

/**
 * Counts how often each rule has refused or advised. A rule in the config that has done neither is listed with zeros.
 *
 * @since 0.1.0
 * @category reading
 */
export const rules = (
  options: Options & { readonly configLayer?: string | undefined }
): Effect.Effect<ReadonlyArray<RuleCount>, Unjudged> =>
  Effect.flatMap(open(options), countRules).pipe(Effect.withSpan("History.rules"))

/**
 * Takes a step back without judging the result. A file that has changed since the step is left alone, unless `force` is
 * set. The undo is itself a step, so it can be taken back too.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import * as History from "polydeukes-effect/History"
 *
 * export const undoLastStep = Effect.map(History.undo({ repoRoot: "." }), ({ restored, left }) =>
 *   `restored ${restored.length} files, and left ${left.length} that have changed since`
 * )
 * ```
 *
 * @since 0.1.0
 * @category undoing
 */
export const undo = (options: UndoOptions): Effect.Effect<Undone, Unjudged> =>
  Effect.zipRight(open(options), undoStep(options, "kept")).pipe(Effect.withSpan("History.undo"))
