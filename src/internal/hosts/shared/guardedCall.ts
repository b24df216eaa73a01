// What every host does around a tool. Whatever goes wrong before the tool starts is a refusal.
import * as Effect from "effect/Effect"
import * as Inspectable from "effect/Inspectable"
import * as Predicate from "effect/Predicate"
import { isDeepStrictEqual } from "node:util"
import * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { type Blocked, isUnjudged, type Unjudged } from "../../../Verdict.js"
import { isApproved, recordApproval } from "../../verbs/approval.js"
import { invalidInput } from "../../verbs/failures.js"
import { repeatAnnouncements } from "../../verbs/guardedWrites.js"
import { withHostDeadline } from "../../verbs/hostDeadline.js"
import { asApprovedWrite } from "../../workspace/openActions.js"
import { type Place, queueForWriteLock, withOwnLocks } from "../../workspace/writeLock.js"
import { type Advice, advisoryFindings, type Call, type Outcome, type Refusal } from "./call.js"
import { inTransaction } from "./inTransaction.js"
import type { Settings } from "./settings.js"

/** A person's yes to a verdict, and the input that they were shown. */
interface Approval {
  readonly verdict: Blocked
  readonly input: CovenantInput
}

// A file that changes during every question would otherwise keep a person answering for ever.
const maxQuestions = 5

/** Tries the call. If it is Blocked, asks a person, with no lock held and no deadline, and tries again on a yes. */
export const guardedCall = <A, E, R>(
  call: Call<A, E, R>,
  settings: Settings | Unjudged
): Effect.Effect<Outcome<A>, E, R> =>
  Effect.gen(function* () {
    if (isUnjudged(settings)) return { _tag: "Refused", refusal: settings }
    const { repoRoot, timeout } = settings.check
    let approval: Approval | undefined
    for (let questions = 0; ; questions++) {
      const outcome = yield* queueForWriteLock(repoRoot, timeout, (place) => attempt(call, settings, place, approval))
      if (outcome._tag !== "Refused" || questions === maxQuestions) return outcome
      const { input, refusal: verdict } = outcome
      if (input === undefined || verdict._tag !== "Blocked") return outcome
      if (!(yield* isApproved(settings.approve, verdict, { tool: call.tool, args: call.args, input }))) return outcome
      approval = { verdict, input }
    }
  })

/** Describes, judges and runs. A file's text stays as described only while the write lock is held. */
const attempt = <A, E, R>(
  call: Call<A, E, R>,
  settings: Settings,
  place: Place,
  approval: Approval | undefined
): Effect.Effect<Outcome<A>, E, R> =>
  Effect.gen(function* () {
    const input = yield* orRefusal(call, Effect.zipRight(place.turn, describe(call, settings)))
    if (input instanceof Refused) return { _tag: "Refused", refusal: input.refusal }

    // Only a write keeps the lock, so that a long command holds up nobody.
    const isTransaction = settings.transaction !== undefined && runsCommand(input)
    const isWrite = !isTransaction && changesFiles(input)
    if (!isWrite) place.leave()

    const isCovered = approval !== undefined && isDeepStrictEqual(approval.input.toolCalls, input?.toolCalls)
    if (approval !== undefined && !isCovered && call.whenOutdated !== undefined) return yield* call.whenOutdated
    const permission = isCovered ? accept(approval) : judge(call, settings, input)
    const advice = yield* orRefusal(call, permission)
    if (advice instanceof Refused) return { _tag: "Refused", refusal: advice.refusal, input }

    if (isTransaction) return yield* inTransaction(call, settings, input, advice)
    if (!isWrite) return { _tag: "Ran", value: yield* call.run, advice }
    const write = Effect.ensuring(withOwnLocks(call.run), repeatAnnouncements)
    const value = yield* isCovered ? asApprovedWrite(write, settings.check.repoRoot, input) : write
    return { _tag: "Ran", value, advice }
  })

const describe = <R>(call: Call<unknown, unknown, R>, { check }: Settings): Effect.Effect<CovenantInput, unknown, R> =>
  withHostDeadline(Effect.catchAllDefect(call.describe, Effect.fail), check.timeout)

const judge = (
  { covenant }: Call<unknown, unknown, unknown>,
  { check }: Settings,
  input: CovenantInput
): Effect.Effect<Advice, Refusal> => {
  const verdict = Effect.provideService(Covenant.checkCovenant({ ...check, input }), Covenant.Covenant, covenant)
  // A service that a user wrote can succeed with a refusal, or leave out the findings.
  return Effect.flatMap(withHostDeadline(verdict, check.timeout), (upheld) =>
    Predicate.isTagged(upheld, "Upheld")
      ? Effect.succeed({ advisories: upheld.advisories, findings: upheld.findings ?? [] })
      : Effect.fail(invalidInput("the check succeeded with no Upheld"))
  )
}

const accept = ({ verdict }: Approval): Effect.Effect<Advice, Refusal> =>
  Effect.as(recordApproval(verdict), { advisories: "", findings: advisoryFindings(verdict.findings) })

// These two see an input that has not been validated yet.
const runsCommand = (input: CovenantInput): boolean => {
  const shells: unknown = input?.tools?.shell
  return (
    Array.isArray(shells) &&
    Array.isArray(input.toolCalls) &&
    input.toolCalls.some((call) => shells.includes(call?.name))
  )
}

const changesFiles = (input: CovenantInput): boolean =>
  Array.isArray(input?.toolCalls) && input.toolCalls.some((call) => call?.fileChange !== undefined)

/** A refusal travels as a value, so that a tool's own Blocked is never taken for the guard's. */
class Refused {
  constructor(readonly refusal: Refusal) {}
}

const orRefusal = <A, R>(
  { tool }: Call<unknown, unknown, unknown>,
  step: Effect.Effect<A, unknown, R>
): Effect.Effect<A | Refused, never, R> =>
  Effect.catchAll(step, (error) => Effect.succeed(new Refused(refusalOf(tool, error))))

const refusalOf = (tool: string, error: unknown): Refusal => {
  // By tag, since a user's service may give a verdict as plain data, or from another copy of this package.
  const isVerdict = Predicate.isTagged(error, "Blocked") || Predicate.isTagged(error, "Unjudged")
  if (isVerdict && Predicate.hasProperty(error, "reason") && Predicate.isString(error.reason)) return error as Refusal
  const cause = Predicate.hasProperty(error, "message") && error.message ? error.message : error
  return invalidInput(`cannot tell what ${tool} would do: ${Inspectable.toStringUnknown(cause, 0)}`)
}
