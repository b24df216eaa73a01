/**
 * The engine that runs an installed `pdks`, one process per call.
 *
 * @since 0.1.0
 */
import * as Config from "effect/Config"
import type { ConfigError } from "effect/ConfigError"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { resolve } from "node:path"
import type { Covenant } from "./Covenant.js"
import { ExecutableResolver } from "./ExecutableResolver.js"
import { makeBesidePdks } from "./internal/verbs/besidePdks.js"
import { boundedSpawn } from "./internal/verbs/child.js"
import { findOnPath } from "./internal/pdks/executables.js"
import { droppingUnreadHistory } from "./internal/verbs/longHistory.js"
import { BesidePdks, processEngine } from "./internal/verbs/processEngine.js"
import { servicesOver } from "./internal/verbs/services.js"
import { withWriteReceipts } from "./internal/workspace/steps/writeReceipts.js"
import type { Memory } from "./Memory.js"
import { Spawner } from "./Spawner.js"
import { Unjudged } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The executable for calls that name none. By default, `pdks` is looked up on `PATH`. */
  readonly executable?: string | undefined
  /** The deadline for calls that set none. */
  readonly timeout?: Duration.DurationInput | undefined
  /**
   * The most `pdks` processes to run at once, 32 by default. Further calls wait, and their deadlines start afterwards.
   */
  readonly maxConcurrency?: number | undefined
}

/**
 * Treats an explicit executable as a file path. Without one, it finds the first `pdks` in an absolute `PATH` directory.
 *
 * @since 0.1.0
 * @category layers
 */
export const layerResolver: Layer.Layer<ExecutableResolver> = Layer.succeed(ExecutableResolver, {
  resolve: (executable) =>
    Effect.suspend(() => {
      const command = executable === undefined ? findOnPath("pdks") : resolve(executable)
      if (command !== undefined) return Effect.succeed(command)
      const reason = "no pdks on PATH: install it, name an executable, or use the embedded engine"
      return Effect.fail(new Unjudged({ kind: "NotFound", reason }))
    })
})

// Each child takes three file descriptors, so this leaves the host more than half of macOS's default limit of 256.
const defaultConcurrency = 32

const boundedSpawner = (maxConcurrency = defaultConcurrency): Layer.Layer<Spawner> =>
  Layer.merge(
    Layer.sync(Spawner, () => ({
      spawn:
        Number.isSafeInteger(maxConcurrency) && maxConcurrency > 0
          ? boundedSpawn(maxConcurrency)
          : () => new Unjudged({ kind: "InvalidInput", reason: "maxConcurrency must be a positive whole number" })
    })),
    Layer.sync(BesidePdks, makeBesidePdks)
  )

/**
 * Starts real child processes, at most 32 at once. This layer also makes `Covenant.layer` apply the rules under
 * `adapters.effect`, which `pdks` ignores. To keep those rules with a spawner of your own, build it on this one with
 * `Layer.provideMerge`.
 *
 * @since 0.1.0
 * @category layers
 */
export const layerSpawner: Layer.Layer<Spawner> = boundedSpawner()

const optionNames = ["executable", "timeout", "maxConcurrency"]

/**
 * Provides `Covenant` and `Memory`, with defaults for their calls.
 *
 * @since 0.1.0
 * @category layers
 */
export const layerWith = (options: Options = {}): Layer.Layer<Covenant | Memory> =>
  Layer.effectContext(
    Effect.map(processEngine, (engine) =>
      servicesOver(withWriteReceipts(droppingUnreadHistory(engine)), options, optionNames)
    )
  ).pipe(Layer.provide([layerResolver, boundedSpawner(options.maxConcurrency)]))

/**
 * Provides `Covenant` and `Memory`, with defaults from Effect's `Config`.
 *
 * @example
 * ```ts
 * import { Config } from "effect"
 * import * as NodePdks from "polydeukes-effect/NodePdks"
 *
 * export const layer = NodePdks.layerConfig({
 *   executable: Config.string("PDKS_EXECUTABLE"),
 *   timeout: Config.duration("PDKS_TIMEOUT")
 * })
 * ```
 *
 * @since 0.1.0
 * @category layers
 */
export const layerConfig = (options: Config.Config.Wrap<Options>): Layer.Layer<Covenant | Memory, ConfigError> =>
  Layer.unwrapEffect(Effect.map(Config.unwrap(options), layerWith))

/**
 * Provides `Covenant` and `Memory`, with the `pdks` on `PATH` and no deadline.
 *
 * @since 0.1.0
 * @category layers
 */
export const layer: Layer.Layer<Covenant | Memory> = layerWith({})
