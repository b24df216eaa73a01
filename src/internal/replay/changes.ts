// What a rejudge found, for people.
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Verdict } from "../../Verdict.js"
import type { Rejudged } from "./rejudge.js"

type Kind = "changed" | "reworded" | "unjudged" | "same"

const longestSubject = 100

const wordsOf = (verdict: Verdict): string => (verdict._tag === "Upheld" ? verdict.advisories : verdict.reason)

const classify = ({ recorded, current }: Rejudged): Kind => {
  if (current._tag === "Unjudged") return "unjudged"
  if (current._tag !== recorded._tag) return "changed"
  return wordsOf(current) === wordsOf(recorded) ? "same" : "reworded"
}

const describe = (kind: Kind, { entry, subject, recorded, current }: Rejudged): ReadonlyArray<string> => {
  const shown = subject.length > longestSubject ? `${subject.slice(0, longestSubject)}…` : subject
  const detail = wordsOf(current) === "" ? `was: ${wordsOf(recorded) || "nothing to say"}` : wordsOf(current)
  return [`entry ${entry} ${kind}: ${recorded._tag} -> ${current._tag}: ${shown}`, detail]
}

/** Shows each check that is not the same as it comes, and counts them all. */
export const listChanges = <E, R>(
  checks: Stream.Stream<Rejudged, E, R>,
  show: (lines: ReadonlyArray<string>) => Effect.Effect<void>
): Effect.Effect<Record<Kind, number>, E, R> =>
  Stream.runFoldEffect(checks, { changed: 0, reworded: 0, unjudged: 0, same: 0 }, (counts, check) => {
    const kind = classify(check)
    return Effect.as(kind === "same" ? Effect.void : show(describe(kind, check)), {
      ...counts,
      [kind]: counts[kind] + 1
    })
  })
