// What a rejudge found, for people.
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Verdict } from "../../Verdict.js"
import { redacted } from "./redact/secrets.js"
import { wordsOf } from "./redact/verdict.js"
import type { Rejudged } from "./rejudge.js"

type Difference = "changed" | "reworded" | "unjudged" | "same"

const longestSubject = 100

const rulesOf = (verdict: Verdict): string =>
  verdict._tag === "Unjudged" ? "" : [...new Set(verdict.findings.map(({ rule }) => rule))].sort().join("\n")

const classify = ({ recorded, current }: Rejudged): Difference => {
  if (current._tag === "Unjudged") return "unjudged"
  if (current._tag !== recorded._tag) return "changed"
  // Of words that were left out, only the rules that spoke can be compared.
  const compared = wordsOf(recorded).includes(redacted) ? rulesOf : wordsOf
  return compared(current) === compared(recorded) ? "same" : "reworded"
}

const describe = (difference: Difference, { entry, subject, recorded, current }: Rejudged): ReadonlyArray<string> => {
  const shown = subject.length > longestSubject ? `${subject.slice(0, longestSubject)}…` : subject
  const detail = wordsOf(current) === "" ? `was: ${wordsOf(recorded) || "nothing to say"}` : wordsOf(current)
  return [`entry ${entry} ${difference}: ${recorded._tag} -> ${current._tag}: ${shown}`, detail]
}

/** Shows each check that is not the same as it comes, and counts them all. */
export const listChanges = <E, R>(
  checks: Stream.Stream<Rejudged, E, R>,
  show: (lines: ReadonlyArray<string>) => Effect.Effect<void>
): Effect.Effect<Record<Difference, number>, E, R> =>
  Effect.gen(function* () {
    const counts = { changed: 0, reworded: 0, unjudged: 0, same: 0 }
    yield* Stream.runForEach(checks, (check) => {
      const difference = classify(check)
      counts[difference]++
      return difference === "same" ? Effect.void : show(describe(difference, check))
    })
    return counts
  })
