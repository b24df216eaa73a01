// Runs a permitted shell call in a transaction, which judges what the command really changed.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { Covenant } from "../../../Covenant.js"
import { type Blocked, Upheld, type Verdict } from "../../../Verdict.js"
import { recordConclusion } from "../../verbs/receipts.js"
import { openStepsOn } from "../../workspace/service/workspace.js"
import { transactAcross } from "../../workspace/transaction/across.js"
import type { Ending } from "../../workspace/transaction/settle.js"
import { type Advice, adviceOf, type Call, type Outcome } from "./call.js"
import { type Judged, type Proposal, recordProposal } from "../../workspace/steps/proposal.js"
import type { Settings } from "./settings.js"

const verdictOf = (ending: Ending): Verdict =>
  ending._tag === "Kept" ? new Upheld({ advisories: ending.advisories, findings: ending.findings }) : ending.refusal

/** Adds a command's last verdict to the log that holds the check of its text. Its changes are logged already. */
export const logEnding = ({ receipts }: Pick<Judged, "receipts">, verdict: Verdict): Effect.Effect<void> =>
  Effect.catchAll(recordConclusion(receipts, verdict), ({ reason }) => Effect.logWarning(reason))

/** The advice on a command's text and on its changes, with no finding twice. */
export const together = (...parts: ReadonlyArray<Advice>): Advice => {
  const findings = parts.flatMap((part) => part.findings)
  return {
    advisories: parts.map(({ advisories }) => advisories).join(""),
    findings: [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()],
    notes: parts.flatMap(({ notes }) => notes)
  }
}

export const inTransaction = <A, E>(
  call: Call<A, E, unknown>,
  settings: Settings,
  proposal: Proposal,
  judged: Judged
): Effect.Effect<Outcome<A>, E> =>
  Effect.gen(function* () {
    const { args, covenant, tool, isBareCommand, onProgress } = call
    const { approve, check, transaction } = settings
    const { input, planned } = proposal
    // Approved changes are not judged again, so the verdicts shown to the person are kept for their advice.
    const shown: Array<Blocked> = []
    // If the host runs tools through promises, an open handler may be waiting for this command, so the command does not
    // wait for its turn.
    const mayBeAwaited = call.isBehindPromise && (yield* openStepsOn(planned.plan.root, "handler")).length > 0
    const transacted = transactAcross(call.runInTransaction ?? call.run, proposal.reach, {
      ...transaction,
      ...check,
      tool,
      command: planned.plan.command,
      actor: input.actor,
      session: input.session,
      waiting: call.waiting ?? { patience: mayBeAwaited ? Duration.zero : check.timeout, orElse: "runBeside" },
      action: isBareCommand ? "command" : "handler",
      onProgress,
      textFindings: (judged.verdict as Upheld).findings,
      approve:
        approve &&
        ((verdict, { changes }) => {
          shown.push(verdict)
          return approve(verdict, { tool, args, input, changes })
        })
    })

    return yield* Effect.matchEffect(Effect.provideService(transacted, Covenant, covenant), {
      onFailure: (refusal): Effect.Effect<Outcome<A>> =>
        Effect.as(Effect.zipRight(recordProposal(proposal, refusal), logEnding(judged, refusal)), {
          _tag: "Refused",
          refusal
        }),
      onSuccess: ({ exit, ending }) =>
        Effect.flatMap(logEnding(judged, verdictOf(ending)), (): Effect.Effect<Outcome<A>, E> => {
          if (ending._tag === "Refused") {
            const { refusal, account } = ending
            return Effect.succeed({
              _tag: "RefusedAfter",
              refusal,
              account,
              ...(Exit.isSuccess(exit) && { value: exit.value })
            })
          }
          const advice = together(...[judged.verdict as Blocked, ...shown].map(adviceOf), {
            ...adviceOf(verdictOf(ending) as Upheld),
            notes: ending.notes
          })
          return Effect.map(exit, (value) => ({ _tag: "Ran", value, advice }))
        })
    })
  })
