import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Schema from "@effect/schema/Schema"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { Covenant } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { SearchResult, Unjudged, Verdict } from "../../Verdict.js"
import { crashed, unavailable } from "../verbs/failures.js"
import type { ReplayLogError } from "./error.js"
import type { Event } from "./format.js"
import { storedCheck, storedSearch } from "./requests.js"
import { rootsOf } from "./roots.js"
import type { Writer } from "./writer.js"

const encodeVerdict = Schema.encodeSync(Verdict)
const encodeSearchResult = Schema.encodeSync(SearchResult)

const unrecorded = ({ reason }: ReplayLogError): Unjudged => new Unjudged({ kind: "Spawn", reason })

/** The two services in the context, each holding an outcome back until it is in the log. */
export const recordingTo = (
  writer: Writer
): Effect.Effect<Context.Context<Covenant | Memory>, never, Covenant | Memory | FileSystem | Path> =>
  Effect.gen(function* () {
    const [covenant, memory] = [yield* Covenant, yield* Memory]
    const platform = yield* Effect.context<FileSystem | Path>()

    const record = <A, E>(
      root: string,
      ask: () => Effect.Effect<A, E>,
      asFailure: (error: Unjudged) => E,
      eventFor: (outcome: A | E) => Event
    ): Effect.Effect<A, E> =>
      Effect.gen(function* () {
        const outcome = yield* Effect.suspend(ask).pipe(
          Effect.catchAllDefect((defect) => Effect.fail(asFailure(crashed(defect)))),
          Effect.either
        )
        const roots = yield* Effect.provide(rootsOf(root), platform)
        const appended = writer.append(eventFor(Either.merge(outcome)), { roots })
        yield* Effect.mapError(appended, (error) => asFailure(unrecorded(error)))
        return yield* outcome
      })

    return Context.make(Covenant, {
      check: (request) =>
        record(
          request.repoRoot,
          () => covenant.check(request),
          (error) => error,
          (outcome) => ({ type: "check", request: storedCheck(request), outcome: encodeVerdict(outcome) })
        )
    }).pipe(
      Context.add(Memory, {
        search: (request) =>
          record(
            request.root,
            () => memory.search(request),
            unavailable,
            (outcome) => ({ type: "search", request: storedSearch(request), outcome: encodeSearchResult(outcome) })
          )
      })
    )
  })
