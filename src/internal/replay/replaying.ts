import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Schema from "@effect/schema/Schema"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { Covenant } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { SearchResult, Unjudged, Verdict } from "../../Verdict.js"
import { unavailable } from "../verbs/failures.js"
import { digest, withoutClocks } from "./chain.js"
import type { ReplayLogError } from "./error.js"
import type { CheckRequest, SearchRequest } from "./format.js"
import { atStart, readEntries, tornNotice } from "./reader.js"
import { storedCheck, storedSearch } from "./requests.js"
import { relocate, type Roots, rootsOf } from "./roots.js"

interface Answers {
  readonly recorded: Array<{ readonly outcome: unknown; readonly roots: Roots }>
  used: number
}

const keyOf = (request: CheckRequest | SearchRequest, roots: Roots): string =>
  digest("query" in request ? request : withoutClocks(request), roots)

const decodeVerdict = Schema.decodeUnknownSync(Verdict)
const decodeSearchResult = Schema.decodeUnknownSync(SearchResult)

/** Both services, answering each request with its next unused outcome in the log. */
export const replayingFrom = (
  path: string
): Effect.Effect<Context.Context<Covenant | Memory>, ReplayLogError, FileSystem | Path> =>
  Effect.gen(function* () {
    const platform = yield* Effect.context<FileSystem | Path>()
    const byRequest = new Map<string, Answers>()
    const position = atStart()
    yield* Stream.runForEach(readEntries(path, position), (entry) =>
      Effect.sync(() => {
        if (entry.type !== "check" && entry.type !== "search") return
        const { roots } = entry.context
        const key = keyOf(entry.request, roots)
        if (!byRequest.has(key)) byRequest.set(key, { recorded: [], used: 0 })
        byRequest.get(key)!.recorded.push({ outcome: entry.outcome, roots })
      })
    )
    if (position.tornBytes > 0) yield* Effect.logWarning(tornNotice(path, position))

    const answer = Effect.fnUntraced(function* (root: string, request: CheckRequest | SearchRequest) {
      const roots = yield* Effect.provide(rootsOf(root), platform)
      const answers = byRequest.get(keyOf(request, roots))
      const next = answers?.recorded[answers.used++]
      if (next !== undefined) return relocate(next.outcome, next.roots, roots)
      const reason = answers ? "has no outcome left for this request" : "does not hold this request"
      return yield* new Unjudged({ kind: "NotFound", reason: `the replay log ${reason}` })
    })

    return Context.make(Covenant, {
      check: (request) =>
        answer(request.repoRoot, storedCheck(request)).pipe(
          Effect.map(decodeVerdict),
          Effect.flatMap((outcome) => (outcome._tag === "Upheld" ? Effect.succeed(outcome) : Effect.fail(outcome)))
        )
    }).pipe(
      Context.add(Memory, {
        search: (request) =>
          answer(request.root, storedSearch(request)).pipe(
            Effect.mapBoth({ onFailure: unavailable, onSuccess: decodeSearchResult }),
            Effect.flatMap((outcome) => (outcome._tag === "Unavailable" ? outcome : Effect.succeed(outcome)))
          )
      })
    )
  })
