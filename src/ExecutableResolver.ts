/**
 * Finds the `pdks` to run.
 *
 * @example
 * ```ts
 * import { Effect, Layer } from "effect"
 * import { Covenant, ExecutableResolver } from "polydeukes-effect"
 * import * as NodePdks from "polydeukes-effect/NodePdks"
 *
 * const pinned = Layer.succeed(ExecutableResolver.ExecutableResolver, { resolve: () => Effect.succeed("/opt/pdks") })
 *
 * export const judge = Layer.provide(Covenant.layer, [pinned, NodePdks.layerSpawner])
 * ```
 *
 * @since 0.1.0
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Unjudged } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Service {
  /** Returns the command to run for the caller's `executable`, or the default command if that is `undefined`. */
  readonly resolve: (executable: string | undefined) => Effect.Effect<string, Unjudged>
}

/**
 * `NodePdks.layerResolver` is the live layer.
 *
 * @since 0.1.0
 * @category services
 */
export class ExecutableResolver extends Context.Tag("polydeukes-effect/ExecutableResolver")<
  ExecutableResolver,
  Service
>() {}
