// Turns the plain outcomes of either engine into the public ones.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { Blocked, Empty, Found, type Hit, type Unjudged, Upheld } from "../../Verdict.js"
import { type CheckOutcome, NoAnswer } from "../core/outcome.js"
import { unjudged } from "./failures.js"

// The most common answer is built only once, because the constructor of a schema class is slow.
const upheldInSilence = Effect.succeed(new Upheld({ advisories: "" }))

export const toVerdict = (outcome: CheckOutcome): Effect.Effect<Upheld, Blocked | Unjudged> => {
  if (outcome._tag === "NoAnswer") return Effect.fail(unjudged(outcome))
  if (outcome._tag === "Blocked") return Effect.fail(new Blocked(outcome))
  const isSilent = outcome.advisories === "" && outcome.findings.length === 0
  return isSilent ? upheldInSilence : Effect.succeed(new Upheld(outcome))
}

export const toSearchResult = (hits: ReadonlyArray<Hit> | NoAnswer): Effect.Effect<Found | Empty, Unjudged> => {
  if (hits instanceof NoAnswer) return Effect.fail(unjudged(hits))
  return Effect.succeed(Arr.isNonEmptyReadonlyArray(hits) ? new Found({ hits }) : new Empty())
}
