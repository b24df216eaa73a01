/**
 * An `@effect/workflow` activity that builds its evidence, checks it and acts in one step.
 *
 * A workflow stores each activity's result. If the check were a separate activity, its Upheld would be replayed after a
 * crash, although the rules may have changed since. This activity never stores a verdict without the action.
 *
 * @since 0.1.0
 */
import * as Activity from "@effect/workflow/Activity"
import { WorkflowEngine, type WorkflowInstance } from "@effect/workflow/WorkflowEngine"
import * as Effect from "effect/Effect"
import type * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import type { Scope } from "effect/Scope"
import type * as Covenant from "./Covenant.js"
import type { CovenantInput } from "./CovenantInput.js"
import type { BlockedCall } from "./internal/hosts/shared/settings.js"
import { guardedStep } from "./internal/hosts/workflow/guardedStep.js"
import type { Approve } from "./internal/verbs/approval.js"
import { toEffectSchema } from "./SchemaBridge.js"
import type * as Transaction from "./Transaction.js"
import { Blocked, Unjudged } from "./Verdict.js"

/**
 * The schema of Blocked or Unjudged. Use it as the workflow's `error`, and the client receives each as its own class.
 *
 * @since 0.1.0
 * @category schemas
 */
export const Refusal: Schema.Schema<Blocked | Unjudged, typeof Blocked.Encoded | typeof Unjudged.Encoded> =
  Schema.Union(toEffectSchema(Blocked), toEffectSchema(Unjudged))

/**
 * The options of a guarded activity. The evidence and the check each have a deadline of 30 seconds by default.
 *
 * @since 0.1.0
 * @category models
 */
export interface Options<Success extends Schema.Schema.Any, Error extends Schema.Schema.All, R, R2>
  extends Covenant.Options {
  /** The activity's name. It must be unique within the workflow, which stores the result under it. */
  readonly name: string
  /**
   * Describes what `execute` is about to do, usually through `Evidence`. If it fails, the activity is Unjudged. It must
   * not run another activity.
   */
  readonly evidence: Effect.Effect<CovenantInput, unknown, R>
  /**
   * The action, which runs only after Upheld. After a crash it is judged and run again, so it must be safe to repeat.
   */
  readonly execute: Effect.Effect<Success["Type"], Error["Type"], R2>
  readonly success?: Success | undefined
  /** The schema of the errors that `execute` can fail with. */
  readonly error?: Error | undefined
  /**
   * When to try again after an Unjudged that may be temporary: `Timeout`, `Spawn`, `Signal` or `Status`. Each try
   * builds new evidence. By default nothing is retried, and nothing is ever retried once `execute` has started.
   */
  readonly retry?: Schedule.Schedule<unknown, Unjudged> | undefined
  /**
   * Asks a person about a Blocked call. Only `true` approves it. The answer is not stored, so it is asked again after a
   * crash.
   */
  readonly approve?: Approve<BlockedCall> | undefined
  /**
   * Runs a command from `Evidence.shell` in a transaction, which judges what it changed and undoes what breaks a rule.
   */
  readonly transaction?: boolean | Transaction.Settings | undefined
}

// Evidence must not run an activity, because its stored result would describe the files as they were before a crash.
const withoutActivities = <A, E, R>(evidence: Effect.Effect<A, E, R>): Effect.Effect<A, E, R | WorkflowEngine> =>
  Effect.updateService(evidence, WorkflowEngine, (engine) => ({
    ...engine,
    activityExecute: () => Effect.die(new Error("its evidence runs an activity, whose stored result may be stale"))
  }))

/**
 * Makes the activity. Within one process, activities that change files of one root take turns.
 *
 * @example
 * ```ts
 * import { Workflow } from "@effect/workflow"
 * import { Effect, Schedule, Schema } from "effect"
 * import { writeFile } from "node:fs/promises"
 * import { resolve } from "node:path"
 * import * as Evidence from "polydeukes-effect/Evidence"
 * import * as GuardedActivity from "polydeukes-effect/GuardedActivity"
 *
 * const Write = Workflow.make({
 *   name: "Write",
 *   payload: { id: Schema.String, repoRoot: Schema.String, path: Schema.String, content: Schema.String },
 *   error: GuardedActivity.Refusal,
 *   idempotencyKey: ({ id }) => id
 * })
 *
 * export const worker = Write.toLayer(({ repoRoot, path, content }) =>
 *   GuardedActivity.make({
 *     name: "write",
 *     repoRoot,
 *     evidence: Evidence.write({ repoRoot, path, content }),
 *     execute: Effect.promise(() => writeFile(resolve(repoRoot, path), content)),
 *     retry: Schedule.intersect(Schedule.exponential("1 second"), Schedule.recurs(5))
 *   })
 * )
 *
 * export const client = Write.execute({ id: "1", repoRoot: "/srv/app", path: "notes.md", content: "hello" }).pipe(
 *   Effect.catchTag("Blocked", ({ findings }) => Effect.logWarning(findings))
 * )
 * ```
 *
 * @since 0.1.0
 * @category constructors
 */
export const make = <
  R,
  R2,
  Success extends Schema.Schema.Any = typeof Schema.Void,
  Error extends Schema.Schema.All = typeof Schema.Never
>(
  options: Options<Success, Error, R, R2>
): Activity.Activity<
  Success,
  Schema.Union<[typeof Refusal, Error]>,
  Exclude<R | R2 | Covenant.Covenant, WorkflowEngine | WorkflowInstance | Scope>
> => {
  const { evidence, error = Schema.Never as Schema.Schema.All as Error } = options
  return Activity.make({
    name: options.name,
    success: options.success,
    error: Schema.Union(Refusal, error),
    execute: guardedStep<Success["Type"], Error["Type"], R | R2 | WorkflowEngine>({
      ...options,
      // Evidence that is not an effect is passed on, so that validation reports it.
      evidence: Effect.isEffect(evidence) ? withoutActivities(evidence) : evidence
    })
  })
}
