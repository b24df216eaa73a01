/**
 * Runs a fixed sequence of steps, judging each action before it happens and logging it so that the run can be resumed.
 * It is sequential and small on purpose: for branches, retries or parallel work, use pi-durable or `@effect/workflow`.
 *
 * @since 0.1.0
 */
import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Covenant from "./Covenant.js"
import { enterRoot } from "./internal/verbs/root.js"
import type { Call, Capability, Values } from "./internal/pipeline/capability.js"
import { registryOf, whyNotRunnable } from "./internal/pipeline/compile.js"
import { type Argument, type Definition, type Node, parseDefinition } from "./internal/pipeline/definition.js"
import { readJson } from "./internal/pipeline/documents.js"
import { invalid, InvalidPipeline } from "./internal/pipeline/errors.js"
import { execute } from "./internal/pipeline/execute.js"
import { openJournal } from "./internal/pipeline/journal.js"
import { identityOf, normalise } from "./internal/pipeline/program.js"
import { loadProviders } from "./internal/pipeline/providers.js"
import { reportOf } from "./internal/pipeline/report.js"
import type { ReplayLogError } from "./internal/replay/error.js"
import { recordingTo } from "./internal/replay/recording.js"
import { rootsOf } from "./internal/replay/roots.js"
import { parseRoot } from "./internal/verbs/requests.js"
import type { Memory } from "./Memory.js"
import type { Spawner } from "./Spawner.js"

export { type Argument, type Call, type Capability, type Definition, InvalidPipeline, type Node, type Values }

/**
 * @since 0.1.0
 * @category models
 */
export interface Options<R = never> extends Omit<Covenant.Options, "enforce"> {
  readonly pipeline: Definition
  readonly inputs?: Values | undefined
  /** Added to the built-in ones. */
  readonly capabilities?: ReadonlyArray<Capability<R>> | undefined
  /** The file that keeps the replay log, relative to the caller's working directory. The hash is the same without. */
  readonly log?: string | undefined
  /** Continue the run that `log` holds. Without it, a log that has entries is refused. */
  readonly resume?: boolean | undefined
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Result {
  readonly status: "Succeeded" | "Failed" | "Blocked" | "Unjudged" | "Suspended" | "Interrupted"
  /** The name of the latest step or capability, `suspend`, or `start` before any. */
  readonly currentNode: string
  readonly executedNodeCount: number
  readonly replayLogHash: string
  /** The last capability's result, or the inputs if none was called. It is empty unless the run succeeded. */
  readonly output: Values
  /** Why the run did not succeed. */
  readonly reason?: string | undefined
  /** All of this as `pdks-effect run` prints it. */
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
  Effect.flatMap(readJson(path), (json) => Either.mapLeft(parseDefinition(json), (why) => invalid(`${path}: ${why}`)))

/**
 * The capabilities of every `*.provider.json` manifest under a folder, outside `node_modules`.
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
 * Runs a pipeline. It succeeds only if every step did: a refusal, a failed step and a suspension are all `Stopped`.
 * The other two errors come before any step.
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
    const { inputs = {}, log, resume = false, configLayer, telemetryPath, executable, timeout } = options
    const program = normalise(yield* Either.mapLeft(parseDefinition(options.pipeline), invalid))
    const registry = yield* Either.mapLeft(registryOf(options.capabilities ?? []), invalid)
    const problem = whyNotRunnable(program, registry, inputs)
    if (problem !== undefined) return yield* invalid(problem)
    if (resume && log === undefined) return yield* invalid("a run can be resumed only from its log: name one")
    const entered = enterRoot(yield* Either.mapLeft(parseRoot(options.repoRoot), ({ reason }) => invalid(reason)))
    if (typeof entered !== "string") return yield* invalid(entered.reason)

    const repoRoot = (yield* Path).resolve(options.repoRoot)
    const roots = rootsOf(repoRoot)
    const start = { type: "start", pipeline: identityOf(program, roots), inputs } as const
    const journal = yield* openJournal({ log, resume, start, roots })
    const setting = { inputs, options: { repoRoot, configLayer, telemetryPath, executable, timeout } }
    const ending = yield* Effect.provide(
      execute(program, registry, journal, setting),
      yield* recordingTo(journal.writer)
    )

    const replayLogHash = journal.writer.hash()
    const result = { ...ending, replayLogHash, report: reportOf(ending, replayLogHash, roots) }
    return result.status === "Succeeded" ? result : yield* new Stopped({ result })
  }).pipe(Effect.scoped)
