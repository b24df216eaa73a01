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
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { Fault } from "./internal/core/fault.js"
import { filePath, optionsChecker } from "./internal/core/options.js"
import { text } from "./internal/core/shape.js"
import { deadlineIn, Expired, noDeadline } from "./internal/engine/runtime/deadline.js"
import { openSections, type Section, UnknownId } from "./internal/engine/search/sections.js"
import { crashed, timedOut, unavailable } from "./internal/verbs/failures.js"
import { parseTimeout } from "./internal/verbs/requests.js"
import { enterRoot } from "./internal/verbs/root.js"
import { sharingTheThread } from "./internal/verbs/thread.js"
import { Unavailable } from "./Verdict.js"

export type { Section }

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The folder that holds the config. A relative one is taken from the caller's working directory. */
  readonly root: string
  /** A hit's `id`. A document's id, as in `conceptId` and `supersededBy`, gives the whole document. */
  readonly id: string
  /** Without one, there is no deadline. */
  readonly timeout?: Duration.DurationInput | undefined
}

const refuseReadOptions = optionsChecker({ root: filePath, id: text }, ["timeout"])

const whyUnread = (error: unknown, timeout: Duration.Duration): Unavailable => {
  if (error instanceof Expired) return unavailable(timedOut(timeout))
  if (!(error instanceof Fault)) return unavailable(crashed(error))
  return new Unavailable({ kind: error instanceof UnknownId ? "NotFound" : "Status", reason: error.message })
}

const readNow = (options: Options): Effect.Effect<Section, Unavailable> => {
  const refusal = refuseReadOptions(options)
  if (refusal !== undefined) return Effect.fail(unavailable(refusal))
  const parsed = parseTimeout(options.timeout)
  if (Either.isLeft(parsed)) return Effect.fail(unavailable(parsed.left))
  const root = enterRoot(options.root)
  if (typeof root !== "string") return Effect.fail(unavailable(root))
  const timeout = parsed.right ?? Duration.infinity
  const deadline = Duration.isFinite(timeout) ? deadlineIn(Duration.toMillis(timeout)) : noDeadline
  try {
    return Effect.succeed(openSections({ root, deadline })(options.id))
  } catch (error) {
    return Effect.fail(whyUnread(error, timeout))
  }
}

/**
 * Reads a section by its id, from the documents that the config's `memory` includes and from no others. Any other id
 * is Unavailable with the kind `NotFound`.
 *
 * @since 0.1.0
 * @category verbs
 */
export const read = (options: Options): Effect.Effect<Section, Unavailable> =>
  Effect.withSpan(
    sharingTheThread(() => readNow(options)),
    "MemorySection.read",
    { captureStackTrace: false }
  )
