/**
 * Runs one child process. Starting the child and waiting for its output are separate steps, so that the verbs can apply
 * the deadline to any spawner.
 *
 * @example
 * ```ts
 * import { Effect, Layer } from "effect"
 * import { Spawner } from "polydeukes-effect"
 * import * as NodePdks from "polydeukes-effect/NodePdks"
 *
 * export const logged = Layer.effect(
 *   Spawner.Spawner,
 *   Effect.map(Spawner.Spawner, (live) => ({
 *     spawn: (request: Spawner.Request) => Effect.tap(live.spawn(request), () => Effect.logDebug(request.args))
 *   }))
 * ).pipe(Layer.provideMerge(NodePdks.layerSpawner))
 * ```
 *
 * @since 0.1.0
 */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Finding, Unjudged } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Request {
  readonly command: string
  readonly args: ReadonlyArray<string>
  readonly cwd: string
  readonly stdin: Uint8Array
  /** Variables to add to the host's environment. The value `undefined` removes one. The verbs never set this. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
  /**
   * When to kill the processes that the child has started: `"onKill"` if a signal ends the child, or `"onExit"` however
   * it ends. The verbs never set this, so such processes keep running.
   */
  readonly endDescendants?: "onKill" | "onExit" | undefined
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Output {
  /** The exit status, or `null` if a signal ended the child. */
  readonly status: number | null
  readonly signal?: string | undefined
  readonly stdout: Uint8Array
  readonly stderr: Uint8Array
  /** A scripted child can give the verdict's findings here. Otherwise they are read from stderr. */
  readonly findings?: ReadonlyArray<Finding> | undefined
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Child {
  /** Writes stdin, and ends when the child has exited and both its pipes are drained. Run it once. */
  readonly output: Effect.Effect<Output, Unjudged>
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Service {
  /** Closing the scope kills and reaps the child, and closes its pipes. */
  readonly spawn: (request: Request) => Effect.Effect<Child, Unjudged, Scope.Scope>
}

/**
 * `NodePdks.layerSpawner` is the live layer, and `TestSpawner.layer` a scripted one.
 *
 * @since 0.1.0
 * @category services
 */
export class Spawner extends Context.Tag("polydeukes-effect/Spawner")<Spawner, Service>() {}
