/**
 * A hash-chained record of every check and search. Use it to audit a run, to reproduce it, or to try new rules on it.
 *
 * @since 0.1.0
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import type { Covenant } from "./Covenant.js"
import { filePath } from "./internal/core/options.js"
import { optional, text } from "./internal/core/shape.js"
import { ReplayLogError } from "./internal/replay/error.js"
import { emptyLogFileInfo, fileSource, tornNotice } from "./internal/replay/fileReader.js"
import { openFileWriter } from "./internal/replay/fileWriter.js"
import { checkLogOptions, type RecordingOptions, recordingShapes } from "./internal/replay/options.js"
import { verifiedChain } from "./internal/replay/reader.js"
import { recordingTo } from "./internal/replay/recording.js"
import { type Rejudged, rejudgeEntries } from "./internal/replay/rejudge.js"
import { replayingFrom } from "./internal/replay/replaying.js"
import type { Memory } from "./Memory.js"
import type { Unjudged } from "./Verdict.js"

export { type RecordingOptions, type Rejudged, ReplayLogError }

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The log file. A relative path starts at the caller's working directory. */
  readonly path: string
}

/**
 * Wraps an engine, and appends each request and its outcome to the log before the caller sees it. An outcome that
 * cannot be written becomes Unjudged, or Unavailable. The log is locked for as long as the layer lives.
 *
 * @example
 * ```ts
 * import { Layer } from "effect"
 * import * as Embedded from "polydeukes-effect/Embedded"
 * import * as ReplayLog from "polydeukes-effect/ReplayLog"
 *
 * export const engine = ReplayLog.layer({ path: ".polydeukes/replay.jsonl" }).pipe(Layer.provide(Embedded.layer))
 * ```
 *
 * @since 0.1.0
 * @category layers
 */
export const layer = (
  options: Options & RecordingOptions
): Layer.Layer<Covenant | Memory, ReplayLogError, Covenant | Memory> =>
  Layer.scopedContext(
    Effect.gen(function* () {
      yield* checkLogOptions(options, { path: filePath, ...recordingShapes })
      return yield* recordingTo(yield* openFileWriter(options.path), options)
    })
  )

/**
 * Answers from a log, without an engine. Equal requests get their recorded outcomes in order, and each outcome is used
 * once. Any other request is Unjudged or Unavailable.
 *
 * @example
 * ```ts
 * import * as ReplayLog from "polydeukes-effect/ReplayLog"
 *
 * export const engine = ReplayLog.layerReplay({ path: "run.jsonl" })
 * ```
 *
 * @since 0.1.0
 * @category layers
 */
export const layerReplay = (options: Options): Layer.Layer<Covenant | Memory, ReplayLogError> =>
  Layer.effectContext(
    Effect.gen(function* () {
      yield* checkLogOptions(options, { path: filePath })
      const [{ path }, info] = [options, emptyLogFileInfo()]
      const services = yield* replayingFrom(fileSource(path, info))
      if (info.tornBytes > 0) yield* Effect.logWarning(tornNotice(path, info))
      return services
    })
  )

/**
 * @since 0.1.0
 * @category models
 */
export interface Summary {
  readonly entries: number
  /** The last entry's hash, which stands for the whole log. */
  readonly hash: string
  /** The length of a last line that a crash left unfinished, or 0. */
  readonly tornBytes: number
}

/**
 * Verifies the whole chain. A log whose last entries were removed still verifies. To detect that, keep the log's hash
 * elsewhere and pass it as `expect`.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import * as ReplayLog from "polydeukes-effect/ReplayLog"
 *
 * export const audit = (expect: string) =>
 *   ReplayLog.verify({ path: "run.jsonl", expect }).pipe(
 *     Effect.map(({ entries }) => `${entries} sound entries`),
 *     Effect.catchTag("ReplayLogError", ({ reason }) => Effect.succeed(reason))
 *   )
 * ```
 *
 * @since 0.1.0
 * @category reading
 */
export const verify = (
  options: Options & { readonly expect?: string | undefined }
): Effect.Effect<Summary, ReplayLogError> =>
  Effect.gen(function* () {
    yield* checkLogOptions(options, { path: filePath, expect: optional(text) })
    const info = emptyLogFileInfo()
    const chain = yield* verifiedChain(fileSource(options.path, info), options.expect)
    return { entries: chain.entries(), hash: chain.hash(), tornBytes: info.tornBytes }
  })

/**
 * Judges every recorded check again under the root's current config. The stream fails if that config does not load.
 * Provide the embedded engine with `dryRun`, because any other judge writes to the project's telemetry and baseline.
 *
 * @example
 * ```ts
 * import { Effect, Stream } from "effect"
 * import * as Embedded from "polydeukes-effect/Embedded"
 * import * as ReplayLog from "polydeukes-effect/ReplayLog"
 *
 * export const changes = ReplayLog.rejudge({ path: "run.jsonl", repoRoot: ".", configLayer: "proposal.yaml" }).pipe(
 *   Stream.filter(({ recorded, current }) => current._tag === "Unjudged" || current._tag !== recorded._tag),
 *   Stream.runCollect,
 *   Effect.provide(Embedded.layerWith({ dryRun: true }))
 * )
 * ```
 *
 * @since 0.1.0
 * @category reading
 */
export const rejudge = (
  options: Options & {
    readonly repoRoot: string
    /** A config layer, relative to the root. It replaces any layer that a request was recorded with. */
    readonly configLayer?: string | undefined
  }
): Stream.Stream<Rejudged, ReplayLogError | Unjudged, Covenant> =>
  Stream.unwrap(
    Effect.map(checkLogOptions(options, { path: filePath, repoRoot: filePath, configLayer: optional(filePath) }), () =>
      rejudgeEntries(fileSource(options.path), options)
    )
  )
