/**
 * The engine that judges and searches in this process, with no `pdks` installed.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { checkChangeSet } from "polydeukes-effect"
 * import * as Embedded from "polydeukes-effect/Embedded"
 *
 * export const review = (diff: string) =>
 *   checkChangeSet({ repoRoot: ".", diff }).pipe(Effect.provide(Embedded.layerWith({ timeout: "5 seconds" })))
 * ```
 *
 * @since 0.1.0
 */
import type * as Duration from "effect/Duration"
import * as Layer from "effect/Layer"
import type { Covenant } from "./Covenant.js"
import { embeddedEngine } from "./internal/verbs/embeddedEngine.js"
import { servicesOver } from "./internal/verbs/services.js"
import { shareGuardedWrites } from "./internal/workspace/transaction/notices.js"
import type { Memory } from "./Memory.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /**
   * For calls that set no deadline. The engine works on the calling thread, so only a deadline, and not an
   * interruption, stops a rule whose pattern backtracks without end.
   */
  readonly timeout?: Duration.DurationInput | undefined
  /** Write no telemetry, baseline or search log. Verdicts are the same. */
  readonly dryRun?: boolean | undefined
}

/**
 * Both services, with defaults for their calls.
 *
 * @since 0.1.0
 * @category layers
 */
export const layerWith = (options: Options = {}): Layer.Layer<Covenant | Memory> =>
  Layer.syncContext(() => {
    const { dryRun = false } = options
    if (!dryRun) shareGuardedWrites()
    return servicesOver(embeddedEngine(dryRun), options, ["timeout", "dryRun"])
  })

/**
 * Both services. Build it once: it keeps compiled configs and parsed documents while their bytes stay the same.
 *
 * @since 0.1.0
 * @category layers
 */
export const layer: Layer.Layer<Covenant | Memory> = layerWith({})
