// The two services, answering each request with its next unused outcome in a log.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { Covenant, type Request } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { Unjudged } from "../../Verdict.js"
import { unavailable } from "../verbs/failures.js"
import type { Verified } from "./chain.js"
import { digest } from "./digest.js"
import type { ReplayLogError } from "./error.js"
import type { Roots, StoredSearchResult, StoredVerdict } from "./format.js"
import { type HeldLists, makeListHasher } from "./lists.js"
import { type Source, verifiedEntries } from "./reader.js"
import { redactRequest } from "./redact/request.js"
import { relocate, rootsOf } from "./roots.js"
import { formsOfNew, requestKey } from "./sessions.js"
import { restoredSearchResult, restoredVerdict, storedCheck, storedSearch } from "./stored.js"

interface Answers {
  readonly recorded: Array<{ readonly outcome: unknown; readonly roots: Roots }>
  used: number
}

/** A request is only looked up here, so none of its items is to be stored. */
const everyList: HeldLists = { has: () => true, hold: () => {} }

export const replayingFrom = <E, R>(
  source: Source<E, R>
): Effect.Effect<Context.Context<Covenant | Memory>, E | ReplayLogError, R> =>
  Effect.gen(function* () {
    const byRequest = new Map<string, Answers>()
    /** Each `redact` option that checks were recorded under, since a request is looked up as it was stored. */
    const redactions = new Map<string, ReadonlyArray<string> | undefined>()
    const hashList = makeListHasher()

    const keep = ({ entry, forms }: Verified): void => {
      if (entry.type !== "check" && entry.type !== "search") return
      if (entry.type === "check") redactions.set(JSON.stringify(entry.request.redact ?? []), entry.request.redact)
      const { roots } = entry.context
      const key = forms === undefined ? digest(entry.request, roots) : requestKey(forms, roots)
      if (!byRequest.has(key)) byRequest.set(key, { recorded: [], used: 0 })
      byRequest.get(key)!.recorded.push({ outcome: entry.outcome, roots })
    }
    yield* Stream.runForEach(verifiedEntries(source), (verified) => Effect.sync(() => keep(verified)))

    const answer = <Outcome>(
      root: string,
      keysUnder: (roots: Roots) => Array<string>
    ): Effect.Effect<Outcome, Unjudged> =>
      Effect.suspend(() => {
        const roots = rootsOf(root)
        const known = keysUnder(roots).flatMap((key) => byRequest.get(key) ?? [])
        const answers = known.find(({ recorded, used }) => used < recorded.length)
        const next = answers?.recorded[answers.used++]
        if (next !== undefined) return Effect.succeed(relocate(next.outcome as Outcome, next.roots, roots))
        const reason = known.length > 0 ? "has no outcome left for this request" : "does not hold this request"
        return Effect.fail(new Unjudged({ kind: "NotFound", reason: `the replay log ${reason}` }))
      })

    const keysOfCheck = (request: Request, roots: Roots): Array<string> =>
      Array.from(redactions.values(), (redact) => {
        const stored = redact ? redactRequest(storedCheck(request), redact, roots) : storedCheck(request)
        return requestKey(formsOfNew(stored, roots, hashList, everyList), roots)
      })

    return Context.make(Covenant, {
      check: (request) =>
        answer<StoredVerdict>(request.repoRoot, (roots) => keysOfCheck(request, roots)).pipe(
          Effect.map(restoredVerdict),
          Effect.flatMap((verdict) => (verdict._tag === "Upheld" ? Effect.succeed(verdict) : Effect.fail(verdict)))
        )
    }).pipe(
      Context.add(Memory, {
        search: (request) =>
          answer<StoredSearchResult>(request.root, (roots) => [digest(storedSearch(request), roots)]).pipe(
            Effect.mapError(unavailable),
            Effect.map(restoredSearchResult),
            Effect.flatMap((result) => (result._tag === "Unavailable" ? Effect.fail(result) : Effect.succeed(result)))
          )
      })
    )
  })
