// Describes for people how the verdicts of a rejudge differ from the recorded ones.
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Verdict } from "../../Verdict.js"
import { judgeText } from "../core/outcome.js"
import { redacted } from "../engine/secrets/masker.js"
import type { Rejudged } from "./rejudge.js"

type VerdictChange = "changed" | "reworded" | "unjudged" | "same"

const longestSubject = 100

const rulesOf = (verdict: Verdict): string =>
  verdict._tag === "Unjudged" ? "" : [...new Set(verdict.findings.map(({ rule }) => rule))].sort().join("\n")

const classify = ({ recorded, current }: Rejudged): VerdictChange => {
  // A check can be Unjudged both times for the same reason, as with a command that does not parse.
  if (current._tag === "Unjudged")
    return recorded._tag === "Unjudged" && recorded.reason === current.reason ? "same" : "unjudged"
  if (current._tag !== recorded._tag) return "changed"
  // If the recorded message was redacted, only the ids of the rules can be compared.
  const compared = judgeText(recorded).includes(redacted) ? rulesOf : judgeText
  return compared(current) === compared(recorded) ? "same" : "reworded"
}

const describe = (
  difference: VerdictChange,
  { entry, subject, recorded, current }: Rejudged
): ReadonlyArray<string> => {
  const shown = subject.length > longestSubject ? `${subject.slice(0, longestSubject)}…` : subject
  const detail = judgeText(current) === "" ? `was: ${judgeText(recorded) || "nothing to say"}` : judgeText(current)
  return [`entry ${entry} ${difference}: ${recorded._tag} -> ${current._tag}: ${shown}`, detail]
}

/** Calls `show` for each check whose verdict differs, as it arrives, and counts the checks of each kind. */
export const listChanges = <E, R>(
  checks: Stream.Stream<Rejudged, E, R>,
  show: (lines: ReadonlyArray<string>) => Effect.Effect<void>
): Effect.Effect<Record<VerdictChange, number>, E, R> =>
  Effect.gen(function* () {
    const counts = { changed: 0, reworded: 0, unjudged: 0, same: 0 }
    yield* Stream.runForEach(checks, (check) => {
      const difference = classify(check)
      counts[difference]++
      return difference === "same" ? Effect.void : show(describe(difference, check))
    })
    return counts
  })
