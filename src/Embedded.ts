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
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Covenant } from "./Covenant.js"
import { embeddedEngine } from "./internal/verbs/embeddedEngine.js"
import { servicesOver } from "./internal/verbs/services.js"
import { sharedConfigs } from "./internal/workspace/steps/rules.js"
import { withWriteReceipts } from "./internal/workspace/steps/writeReceipts.js"
import type { Memory } from "./Memory.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /**
   * The deadline for calls that set none. The engine works on the calling thread, so an interruption cannot stop a
   * pattern that backtracks without end. Only a deadline can.
   */
  readonly timeout?: Duration.DurationInput | undefined
  /** If true, no telemetry, baseline or search log is written. The verdicts are the same. */
  readonly dryRun?: boolean | undefined
}

/**
 * Provides `Covenant` and `Memory`, with defaults for their calls.
 *
 * @since 0.1.0
 * @category layers
 */
export const layerWith = (options: Options = {}): Layer.Layer<Covenant | Memory> =>
  Layer.effectContext(
    Effect.map(sharedConfigs, (configs) => {
      const { dryRun = false } = options
      const engine = embeddedEngine(dryRun, configs)
      return servicesOver(dryRun ? engine : withWriteReceipts(engine), options, ["timeout", "dryRun"])
    })
  )

/**
 * Provides `Covenant` and `Memory`. Build it once, because it caches compiled configs and parsed documents for as long
 * as their files are unchanged.
 *
 * @since 0.1.0
 * @category layers
 */
export const layer: Layer.Layer<Covenant | Memory> = layerWith({})
