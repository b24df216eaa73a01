/**
 * The replay log in PostgreSQL or SQLite, for workers that share no disk. Entries and hashes are the same as in
 * `ReplayLog`. Each worker writes its own chain in one shared table, so no worker waits for another.
 *
 * @since 0.1.0
 */
import type { SqlClient } from "@effect/sql/SqlClient"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import type { Covenant } from "./Covenant.js"
import { filePath } from "./internal/core/options.js"
import { optional, text } from "./internal/core/shape.js"
import type { ReplayLogError } from "./internal/replay/error.js"
import { type RecordingOptions, recordingShapes } from "./internal/replay/options.js"
import { verifiedChain } from "./internal/replay/reader.js"
import { recordingTo } from "./internal/replay/recording.js"
import { type Rejudged, rejudgeEntries } from "./internal/replay/rejudge.js"
import { chainShape, queryFor } from "./internal/replay/sql/options.js"
import { chainSource, exportChain } from "./internal/replay/sql/source.js"
import { selectChains } from "./internal/replay/sql/tables.js"
import { openSqlWriter } from "./internal/replay/sql/writer.js"
import type { Memory } from "./Memory.js"
import type { Unjudged } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The chain's name. Give each worker its own, and the same one after a restart. */
  readonly chain: string
  /** How long to wait for each answer of the database: 10 seconds by default. */
  readonly timeout?: Duration.DurationInput | undefined
}

/**
 * Wraps an engine, and commits each request and its outcome before the caller sees it. An outcome that cannot be stored
 * becomes Unjudged, or Unavailable. The layer creates its tables, verifies the chain so far, and fails with `Locked`
 * while the chain has another writer.
 *
 * @example
 * ```ts
 * import { PgClient } from "@effect/sql-pg"
 * import { Config, Layer } from "effect"
 * import * as Embedded from "polydeukes-effect/Embedded"
 * import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"
 *
 * export const engine = SqlReplayLog.layer({ chain: "worker-1" }).pipe(
 *   Layer.provide([Embedded.layer, PgClient.layerConfig({ url: Config.redacted("DATABASE_URL") })])
 * )
 * ```
 *
 * @since 0.1.0
 * @category layers
 */
export const layer = (
  options: Options & RecordingOptions
): Layer.Layer<Covenant | Memory, ReplayLogError, Covenant | Memory | SqlClient> =>
  Layer.scopedContext(
    Effect.gen(function* () {
      const query = yield* queryFor(options, { chain: chainShape, ...recordingShapes })
      return yield* recordingTo(yield* openSqlWriter(query, options.chain), options)
    })
  )

/**
 * Lists the names of all chains, sorted.
 *
 * @since 0.1.0
 * @category reading
 */
export const chains = (
  options: Pick<Options, "timeout"> = {}
): Effect.Effect<ReadonlyArray<string>, ReplayLogError, SqlClient> =>
  Effect.flatMap(queryFor(options, {}), selectChains)

/**
 * Verifies one whole chain, and returns its length and its last hash. A chain whose last entries were removed still
 * verifies. To detect that, keep the chain's hash elsewhere and pass it as `expect`.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"
 *
 * export const audit = Effect.flatMap(
 *   SqlReplayLog.chains(),
 *   Effect.forEach((chain) => SqlReplayLog.verify({ chain }))
 * )
 * ```
 *
 * @since 0.1.0
 * @category reading
 */
export const verify = (
  options: Options & { readonly expect?: string | undefined }
): Effect.Effect<{ readonly entries: number; readonly hash: string }, ReplayLogError, SqlClient> =>
  Effect.gen(function* () {
    const query = yield* queryFor(options, { chain: chainShape, expect: optional(text) })
    const end = yield* verifiedChain(chainSource(query, options.chain), options.expect)
    return { entries: end.entries(), hash: end.hash() }
  })

/**
 * Judges a chain's checks again, as `ReplayLog.rejudge` does for a file. Provide the embedded engine with `dryRun`.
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
): Stream.Stream<Rejudged, ReplayLogError | Unjudged, Covenant | SqlClient> =>
  Stream.unwrap(
    Effect.map(queryFor(options, { chain: chainShape, repoRoot: filePath, configLayer: optional(filePath) }), (query) =>
      rejudgeEntries(chainSource(query, options.chain), options)
    )
  )

/**
 * Copies a chain, even a broken one, to a new file that `ReplayLog` and `pdks-effect replay` can read. It never
 * overwrites a file.
 *
 * @since 0.1.0
 * @category reading
 */
export const exportTo = (
  options: Options & { readonly path: string }
): Effect.Effect<void, ReplayLogError, SqlClient> =>
  Effect.flatMap(queryFor(options, { chain: chainShape, path: filePath }), (query) =>
    exportChain(query, options.chain, options.path)
  )
