/**
 * Reads the text that a search hit points at. It reads the project's files itself, so it needs no layer and works
 * beside either engine.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { memorySearch } from "polydeukes-effect"
 * import * as MemorySection from "polydeukes-effect/MemorySection"
 *
 * export const bestNote = Effect.gen(function* () {
 *   const result = yield* memorySearch({ root: ".", query: "release checklist" })
 *   if (result._tag === "Empty") return "no notes"
 *   const { path, startLine, text } = yield* MemorySection.read({ root: ".", id: result.hits[0].id })
 *   return `${path}:${startLine}\n${text}`
 * }).pipe(Effect.catchTag("Unavailable", ({ reason }) => Effect.succeed(`the memory failed: ${reason}`)))
 * ```
 *
 * @since 0.1.0
 */
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { attempt, Fault } from "./internal/core/fault.js"
import { filePath, optionsChecker } from "./internal/core/options.js"
import { NoAnswer } from "./internal/core/outcome.js"
import { text } from "./internal/core/shape.js"
import { openSections, type Section, UnknownId } from "./internal/engine/search/sections.js"
import { crashed, unavailable } from "./internal/verbs/failures.js"
import { runInProcess } from "./internal/verbs/inProcess.js"
import { parseTimeout } from "./internal/verbs/requests.js"
import type { Unavailable, Unjudged } from "./Verdict.js"

export type { Section }

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The folder that holds the config. A relative path starts at the caller's working directory. */
  readonly root: string
  /** A hit's `id`. A document's id, as in `conceptId` and `supersededBy`, gives the whole document. */
  readonly id: string
  /** The deadline of the read. By default there is none. */
  readonly timeout?: Duration.DurationInput | undefined
}

const refuseReadOptions = optionsChecker({ root: filePath, id: text }, ["timeout"])

const readChecked = (options: Options): Effect.Effect<Section, NoAnswer | Unjudged> => {
  const refusal = refuseReadOptions(options)
  if (refusal !== undefined) return Effect.fail(refusal)
  const timeout = parseTimeout(options.timeout)
  if (Either.isLeft(timeout)) return Effect.fail(timeout.left)
  return runInProcess({ root: options.root, timeout: timeout.right, dryRun: true }, (run) => {
    const section = attempt(() => openSections(run)(options.id))
    if (!(section instanceof Fault)) return Effect.succeed(section)
    return Effect.fail(new NoAnswer(section instanceof UnknownId ? "NotFound" : "Status", section.message))
  })
}

/**
 * Reads a section by its id. Only the documents that the config's `memory` block includes can be read. Any other id is
 * Unavailable, with the kind `NotFound`.
 *
 * @since 0.1.0
 * @category verbs
 */
export const read = (options: Options): Effect.Effect<Section, Unavailable> =>
  Effect.suspend(() => readChecked(options)).pipe(
    Effect.catchAllDefect((defect) => Effect.fail(crashed(defect))),
    Effect.mapError(unavailable),
    Effect.withSpan("MemorySection.read")
  )
