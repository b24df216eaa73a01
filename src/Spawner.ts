/**
 * Runs one child process. Starting it and talking to it are separate steps, so that the verbs can hold every spawner
 * to the deadline.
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
 * ).pipe(Layer.provide(NodePdks.layerSpawner))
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
  /** Added to the host's environment; `undefined` removes a variable. The verbs never set it. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
  /**
   * When to kill the processes that the child has started: `"onKill"` if a signal ends the child, and
   * `"onExit"` however it ends. The verbs never set it, and so leave them to the host.
   */
  readonly endDescendants?: "onKill" | "onExit" | undefined
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Output {
  /** `null` when a signal ended the child. */
  readonly status: number | null
  readonly signal?: string | undefined
  readonly stdout: Uint8Array
  readonly stderr: Uint8Array
  /** For a scripted child: the verdict's findings, in place of those that stderr gives. */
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
