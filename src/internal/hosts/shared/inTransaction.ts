// Runs a permitted shell call in a transaction, which judges what the command really changed.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { Covenant, type Service } from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Blocked } from "../../../Verdict.js"
import { isUnjudgedWrite } from "../../engine/judge/unjudgedWrite.js"
import { Enclosing, surrounding } from "../../verbs/guardedWrites.js"
import { withHostDeadline } from "../../verbs/hostDeadline.js"
import { announceApprovedWrites } from "../../workspace/openActions.js"
import { runTransaction } from "../../workspace/transaction/run.js"
import { type Advice, advisoryFindings, type Call, type Outcome } from "./call.js"
import { asHandler, outwaitHandlers } from "./handlers.js"
import type { Settings } from "./settings.js"

/** `advice` is what the judge said of the command's text. */
export const inTransaction = <A, E>(
  call: Call<A, E, unknown>,
  settings: Settings,
  input: CovenantInput,
  advice: Advice
): Effect.Effect<Outcome<A>, E> =>
  Effect.suspend(() => {
    const { args, covenant, tool } = call
    const { approve, check, transaction } = settings
    let hasStarted = false
    let shown: Blocked | undefined
    let ended: Exit.Exit<A, E> | undefined

    // The tool's end is carried as a value, so that every failure of the transaction is the transaction's own.
    const action = Effect.flatMap(announceApprovedWrites, () => {
      hasStarted = true
      return Effect.map(Effect.exit(call.runInTransaction ?? call.run), (exit) => (ended = exit))
    })
    // A user's service may have no deadline, and a check that hung would hold the root for ever.
    const bounded: Service = { check: (request) => withHostDeadline(covenant.check(request), check.timeout) }
    const judged = runTransaction(asHandler(action, call, settings), {
      ...transaction,
      ...check,
      tool,
      actor: input.actor,
      session: input.session,
      approve: approve && ((verdict, { changes }) => approve((shown = verdict), { tool, args, input, changes }))
    }).pipe(Effect.provideService(Covenant, bounded))

    const inTurn = Effect.flatMap(outwaitHandlers(call, settings), () => judged)
    const nested = Effect.flatMap(call.enclosing ?? surrounding, (around) =>
      Effect.provideService(inTurn, Enclosing, around)
    )
    return Effect.matchEffect(nested, {
      onSuccess: (result) =>
        Effect.map(result.value, (value): Outcome<A> => ({
          _tag: "Ran",
          value,
          advice: together(advice, result, shown)
        })),
      onFailure: (refusal): Effect.Effect<Outcome<A>> =>
        Effect.succeed(
          hasStarted
            ? { _tag: "RefusedAfter", refusal, ...(ended && Exit.isSuccess(ended) && { value: ended.value }) }
            : { _tag: "Refused", refusal }
        )
    })
  })

/** Changes that a person approved are not judged again, so their findings are those of the verdict that was shown. */
const together = (ofText: Advice, ofChanges: Advice, approved: Blocked | undefined): Advice => {
  const all = [...ofText.findings, ...(approved?.findings ?? []), ...ofChanges.findings]
  const findings = advisoryFindings(all).filter((finding) => !isUnjudgedWrite(finding))
  return {
    advisories: ofText.advisories + ofChanges.advisories,
    findings: [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()]
  }
}
