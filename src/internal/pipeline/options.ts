// Validates the options of `Pipeline.run`, before it opens a log or takes a step.
import type * as Effect from "effect/Effect"
import type * as Covenant from "../../Covenant.js"
import type * as Transaction from "../../Transaction.js"
import { ensure, fail } from "../core/fault.js"
import { filePath, optionsChecker } from "../core/options.js"
import { boolean, expecting, optional } from "../core/shape.js"
import { isObject } from "../core/values.js"
import { type RecordingOptions, recordingShapes } from "../replay/options.js"
import { checkOptionNames } from "../verbs/requests.js"
import { enterRoot } from "../verbs/root.js"
import { refuseSettings } from "../workspace/transaction/options.js"
import type { Capability, Values } from "./capability.js"
import { type OperationsByName, registryOf, whyNotRunnable } from "./compile.js"
import { type Definition, parseDefinition } from "./definition.js"
import type { Progress } from "./execute.js"
import { normalise, type NormalPipeline } from "./program.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options<R = never> extends Omit<Covenant.Options, "enforce">, RecordingOptions {
  readonly pipeline: Definition
  readonly inputs?: Values | undefined
  /** Capabilities to offer besides the built-in ones. */
  readonly capabilities?: ReadonlyArray<Capability<R>> | undefined
  /**
   * The file for the replay log, relative to the caller's working directory. The run's hash is the same without a file.
   */
  readonly log?: string | undefined
  /** Continue the run that `log` holds. Without this option, a log that already has entries is refused. */
  readonly resume?: boolean | undefined
  /** When resuming, run a failed step again if it is `safeToRepeat`. */
  readonly retryFailed?: boolean | undefined
  /**
   * By default each `shell.run` runs in a transaction, which judges what it changed. Pass the transaction's settings,
   * or `false` to judge only the command's text.
   */
  readonly transaction?: boolean | Transaction.Settings | undefined
  readonly onProgress?: ((progress: Progress) => Effect.Effect<void>) | undefined
}

const refuseRunOptions = optionsChecker(
  {
    repoRoot: filePath,
    log: optional(filePath),
    retryFailed: optional(boolean),
    transaction: optional(expecting("boolean or settings", (value) => typeof value === "boolean" || isObject(value))),
    onProgress: optional(expecting("a function", (value) => typeof value === "function")),
    ...recordingShapes
  },
  [...checkOptionNames.filter((name) => name !== "enforce"), "pipeline", "inputs", "capabilities", "resume"]
)

/** Throws a `Fault` for the first mistake. */
export const checkRun = <R>(
  options: Options<R>
): { readonly program: NormalPipeline; readonly registry: OperationsByName<R> } => {
  const refusal =
    refuseRunOptions(options) ?? (isObject(options.transaction) ? refuseSettings(options.transaction) : undefined)
  if (refusal !== undefined) fail(refusal.reason)
  const program = normalise(parseDefinition(options.pipeline))
  const registry = registryOf(options.capabilities ?? [])
  const problem = whyNotRunnable(program, registry, options.inputs ?? {})
  if (problem !== undefined) fail(problem)
  ensure(!options.resume || options.log !== undefined, "a run can be resumed only from its log: name one")
  ensure(!options.retryFailed || options.resume, "retryFailed needs resume")
  const entered = enterRoot(options.repoRoot)
  if (typeof entered !== "string") fail(entered.reason)
  return { program, registry }
}
