// What a host in this process does around a tool: it gets permission, and runs the tool as a step.
import * as Effect from "effect/Effect"
import { Covenant } from "../../../Covenant.js"
import { type Blocked, isUnjudged, type Unjudged, type Upheld } from "../../../Verdict.js"
import { type Judged, type Proposal, recordProposal, runAsWrite } from "../../workspace/steps/proposal.js"
import { beforeReading } from "../../workspace/transaction/begin.js"
import { type Advice, adviceOf, type Call, type Outcome } from "./call.js"
import { bounded } from "./faults.js"
import { inTransaction } from "./inTransaction.js"
import { permitCall } from "./permitCall.js"
import type { Settings } from "./settings.js"

const runAsStep = <A, E>(
  call: Call<A, E, unknown>,
  settings: Settings,
  proposal: Proposal,
  judged: Judged
): Effect.Effect<Outcome<A>, E> => {
  const { verdict } = judged
  const refuse = (refusal: Unjudged) => Effect.succeed<Outcome<A>>({ _tag: "Refused", refusal })
  const run = (notes: Advice["notes"] = []) =>
    Effect.map(call.run, (value): Outcome<A> => ({
      _tag: "Ran",
      value,
      advice: { ...adviceOf(verdict as Upheld | Blocked), notes }
    }))
  const recorded = recordProposal(proposal, verdict, verdict._tag === "Blocked")
  if (call.isTrial) return run()
  switch (proposal.kind) {
    case "write":
      return runAsWrite(run(), proposal, { ...settings, verdict }, refuse)
    case "command":
      return inTransaction(call, settings, proposal, judged)
    case "reading":
      return Effect.matchEffect(
        Effect.provideService(beforeReading(proposal.planned, settings.check), Covenant, call.covenant),
        {
          onFailure: refuse,
          onSuccess: (notes) => Effect.zipRight(recorded, run(notes))
        }
      )
    case "other":
      return Effect.zipRight(recorded, run())
  }
}

export const guardedCall = <A, E, R>(
  given: Call<A, E, R>,
  settings: Settings | Unjudged
): Effect.Effect<Outcome<A>, E, R> => {
  if (isUnjudged(settings)) return Effect.succeed({ _tag: "Refused", refusal: settings })
  const call = { ...given, covenant: bounded(given.covenant, settings) }
  return permitCall(call, settings, (proposal, judged) => runAsStep(call, settings, proposal, judged))
}
