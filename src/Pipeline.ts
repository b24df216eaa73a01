/**
 * Runs a fixed sequence of steps, judging each action before it happens and logging it so that the run can be resumed.
 * It is sequential and small on purpose: for branches, retries or parallel work, use pi-durable or `@effect/workflow`.
 *
 * @since 0.1.0
 */
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import type * as Covenant from "./Covenant.js"
import { within } from "./internal/core/fault.js"
import type { Call, Capability, Values } from "./internal/pipeline/capability.js"
import { type Argument, type Definition, type Node, parseDefinition } from "./internal/pipeline/definition.js"
import { readDocument } from "./internal/pipeline/documents.js"
import { InvalidPipeline, orInvalid } from "./internal/pipeline/errors.js"
import { execute, type Progress } from "./internal/pipeline/execute.js"
import { openJournal } from "./internal/pipeline/journal.js"
import { checkRun, type Options } from "./internal/pipeline/options.js"
import { identityOf } from "./internal/pipeline/program.js"
import { loadProviders } from "./internal/pipeline/providers.js"
import { reportOf } from "./internal/pipeline/report.js"
import type { ReplayLogError } from "./internal/replay/error.js"
import { recordingTo } from "./internal/replay/recording.js"
import { makeRedactor } from "./internal/replay/redact/redactor.js"
import { rootsOf } from "./internal/replay/roots.js"
import { sharedProjects } from "./internal/workspace/steps/secrets.js"
import { settingsOf } from "./internal/workspace/transaction/options.js"
import type { Memory } from "./Memory.js"
import type { Spawner } from "./Spawner.js"

export {
  type Argument,
  type Call,
  type Capability,
  type Definition,
  InvalidPipeline,
  type Node,
  type Options,
  type Progress,
  type Values
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Result {
  readonly status: "Succeeded" | "Failed" | "Blocked" | "Unjudged" | "Suspended" | "Interrupted"
  /**
   * The name of the latest step or capability. It is `suspend` for a `Suspend` node, and `start` before the first node.
   */
  readonly currentNode: string
  readonly executedNodeCount: number
  readonly replayLogHash: string
  /** The last capability's result, or the inputs if none was called. It is empty unless the run succeeded. */
  readonly output: Values
  /** Why the run did not succeed. */
  readonly reason?: string | undefined
  /** This result as text, as `pdks-effect run` prints it. */
  readonly report: string
}

/**
 * A run that started and did not reach its end. `result.status` says why.
 *
 * @since 0.1.0
 * @category errors
 */
export class Stopped extends Data.TaggedError("Stopped")<{ readonly result: Result }> {
  override get message(): string {
    return `${this.result.status} at ${this.result.currentNode}: ${this.result.reason}`
  }
}

/**
 * Reads and checks a pipeline's JSON file.
 *
 * @since 0.1.0
 * @category loading
 */
export const load = (path: string): Effect.Effect<Definition, InvalidPipeline, FileSystem> =>
  Effect.flatMap(readDocument(path), (json) => orInvalid(() => within(path, () => parseDefinition(json))))

/**
 * Loads the capabilities of every `*.provider.json` manifest below a folder, except in `node_modules`.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import * as Pipeline from "polydeukes-effect/Pipeline"
 *
 * export const release = Effect.gen(function* () {
 *   const pipeline = yield* Pipeline.load("release.json")
 *   const capabilities = yield* Pipeline.providers("providers")
 *   return yield* Pipeline.run({ repoRoot: ".", pipeline, capabilities })
 * })
 * ```
 *
 * @since 0.1.0
 * @category loading
 */
export const providers: (
  folder: string
) => Effect.Effect<ReadonlyArray<Capability<Spawner>>, InvalidPipeline, FileSystem | Path> = loadProviders

/**
 * Runs a pipeline, and succeeds only if every step did. A refusal, a failed step and a suspension all fail with
 * `Stopped`. `InvalidPipeline` and `ReplayLogError` can occur only before the first step.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import * as Pipeline from "polydeukes-effect/Pipeline"
 *
 * export const note = Pipeline.run({
 *   repoRoot: ".",
 *   inputs: { text: "hello" },
 *   pipeline: {
 *     type: "Pipeline",
 *     steps: [{ type: "CallCapability", name: "file.write", args: { path: "note.txt", content: { from: "text" } } }]
 *   }
 * }).pipe(Effect.catchTag("Stopped", ({ result }) => Effect.logWarning(result.report)))
 * ```
 *
 * @since 0.1.0
 * @category running
 */
export const run = <R = never>(
  options: Options<R>
): Effect.Effect<
  Result,
  Stopped | InvalidPipeline | ReplayLogError,
  R | Covenant.Covenant | Memory | Spawner | FileSystem | Path
> =>
  Effect.gen(function* () {
    const { program, registry } = yield* orInvalid(() => checkRun(options))
    const { inputs = {}, log, resume = false, retryFailed = false, redact, onProgress = () => Effect.void } = options
    const { configLayer, telemetryPath, executable, timeout } = options
    const repoRoot = resolve(options.repoRoot)
    const roots = rootsOf(repoRoot)
    const start = { type: "start", pipeline: identityOf(program, roots), inputs } as const
    const redactor = makeRedactor(yield* sharedProjects, redact)
    const journal = yield* openJournal({ log, resume, start, roots, redactor })
    const reached = yield* execute(program, registry, journal, {
      inputs,
      retryFailed,
      onProgress,
      options: { repoRoot, configLayer, telemetryPath, executable, timeout },
      transaction: settingsOf(options.transaction)
    }).pipe(Effect.provide(yield* recordingTo(journal.writer, { redact })))

    const { maskQuote } = redactor.hidingAt(roots)
    const ending = reached.reason === undefined ? reached : { ...reached, reason: maskQuote(reached.reason) }
    const replayLogHash = journal.writer.hash()
    const result = { ...ending, replayLogHash, report: reportOf(ending, replayLogHash, roots, maskQuote) }
    return result.status === "Succeeded" ? result : yield* new Stopped({ result })
  }).pipe(Effect.scoped)
