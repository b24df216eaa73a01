/**
 * Searches the project's Markdown memory.
 *
 * @since 0.1.0
 */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { ExecutableResolver } from "./ExecutableResolver.js"
import { observed } from "./internal/verbs/observed.js"
import { processEngine } from "./internal/verbs/processEngine.js"
import { crashed, unavailable } from "./internal/verbs/failures.js"
import { type SearchRequest, searchRequest } from "./internal/verbs/requests.js"
import type { Spawner } from "./Spawner.js"
import type { Empty, Found, Unavailable } from "./Verdict.js"

export type { SearchRequest as Request }

/**
 * @since 0.1.0
 * @category models
 */
export interface Service {
  readonly search: (request: SearchRequest) => Effect.Effect<Found | Empty, Unavailable>
}

/**
 * The service that searches the memory. `Embedded.layer` and `NodePdks.layer` each provide one.
 *
 * @since 0.1.0
 * @category services
 */
export class Memory extends Context.Tag("polydeukes-effect/Memory")<Memory, Service>() {}

/**
 * A search that runs `pdks` through a resolver and a spawner of your choice.
 *
 * @since 0.1.0
 * @category layers
 */
export const layer: Layer.Layer<Memory, never, ExecutableResolver | Spawner> = Layer.effect(
  Memory,
  Effect.map(processEngine, ({ search }) => ({ search }))
)

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The folder that holds the config. A relative path starts at the caller's working directory. */
  readonly root: string
  /** Free text. Nothing in it is an operator or a flag. */
  readonly query: string
  /** The most hits to return. Engines default to 20. */
  readonly limit?: number | undefined
  /** The path of `pdks`, relative to the caller's working directory. The embedded engine refuses this option. */
  readonly executable?: string | undefined
  /** The deadline of the search. If neither the call nor the layer sets one, there is none. */
  readonly timeout?: Duration.DurationInput | undefined
}

const observe = observed("Memory.memorySearch", "memorySearch")

/**
 * Finds the sections that match a query. A search that could not run is Unavailable, never Empty.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { memorySearch } from "polydeukes-effect"
 *
 * export const notes = memorySearch({ root: ".", query: "release checklist", limit: 5 }).pipe(
 *   Effect.map((result) => (result._tag === "Found" ? result.hits.map(({ id }) => id).join("\n") : "no notes")),
 *   Effect.catchTag("Unavailable", ({ reason }) => Effect.succeed(`the search failed: ${reason}`))
 * )
 * ```
 *
 * @since 0.1.0
 * @category verbs
 */
export const memorySearch = (options: Options): Effect.Effect<Found | Empty, Unavailable, Memory> =>
  Effect.flatMap(Memory, (memory) =>
    Effect.suspend(() => searchRequest(options)).pipe(
      Effect.mapError(unavailable),
      Effect.flatMap((request) => memory.search(request)),
      Effect.catchAllDefect((defect) => Effect.fail(unavailable(crashed(defect)))),
      observe
    )
  )
