// Implements `Covenant` and `Memory` from a log. Each request gets the next unused outcome that was recorded for it.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { Covenant } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { Unjudged } from "../../Verdict.js"
import { unavailable } from "../verbs/failures.js"
import type { Verified } from "./chain.js"
import { digest } from "./digest.js"
import type { ReplayLogError } from "./error.js"
import type { Roots, StoredSearchResult, StoredVerdict } from "./format.js"
import { type LogSource, verifiedEntries } from "./reader.js"
import { asHashes } from "./redact/secrets.js"
import { makeRequestKeys } from "./requestKeys.js"
import { relocate, rootsOf } from "./roots.js"
import { restoredSearchResult, restoredVerdict, storedCheck, storedSearch } from "./stored.js"

interface RecordedOutcomes {
  readonly recorded: Array<{ readonly outcome: unknown; readonly roots: Roots }>
  used: number
}

export const replayingFrom = <E, R>(
  source: LogSource<E, R>
): Effect.Effect<Context.Context<Covenant | Memory>, E | ReplayLogError, R> =>
  Effect.gen(function* () {
    const byRequest = new Map<string, RecordedOutcomes>()
    const keys = makeRequestKeys()

    const keep = ({ entry, forms }: Verified): void => {
      if (entry.type !== "check" && entry.type !== "search") return
      const { roots } = entry.context
      const key = forms === undefined ? digest(asHashes(entry.request, roots)) : keys.ofStored(forms, roots)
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

    return Context.make(Covenant, {
      check: (request) =>
        answer<StoredVerdict>(request.repoRoot, (roots) => keys.ofNew(storedCheck(request), roots)).pipe(
          Effect.map(restoredVerdict),
          Effect.flatMap((verdict) => (verdict._tag === "Upheld" ? Effect.succeed(verdict) : Effect.fail(verdict)))
        )
    }).pipe(
      Context.add(Memory, {
        search: (request) =>
          answer<StoredSearchResult>(request.root, (roots) => [digest(asHashes(storedSearch(request), roots))]).pipe(
            Effect.mapError(unavailable),
            Effect.map(restoredSearchResult),
            Effect.flatMap((result) => (result._tag === "Unavailable" ? Effect.fail(result) : Effect.succeed(result)))
          )
      })
    )
  })
