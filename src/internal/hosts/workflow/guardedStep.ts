// The body of a guarded activity. It knows nothing of workflows: all of it runs again whenever the activity does.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schedule from "effect/Schedule"
import { Covenant } from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Kind, Unjudged } from "../../../Verdict.js"
import { optionsChecker } from "../../core/options.js"
import { expecting, optional, text } from "../../core/shape.js"
import { unjudged } from "../../verbs/failures.js"
import type { Refusal } from "../shared/call.js"
import { guardedCall } from "../shared/guardedCall.js"
import { type HostOptions, parseSettings } from "../shared/settings.js"

export interface Step<A, E, R> extends HostOptions {
  readonly name: string
  readonly evidence: Effect.Effect<CovenantInput, unknown, R>
  readonly execute: Effect.Effect<A, E, R>
  readonly retry?: Schedule.Schedule<unknown, Unjudged> | undefined
}

const anEffect = expecting("an Effect", Effect.isEffect)

const shapes = {
  name: text,
  evidence: anEffect,
  execute: anEffect,
  retry: optional(expecting("a Schedule", Schedule.isSchedule))
}

const ownNames = [...Object.keys(shapes), "success", "error"]

const refuseOptions = optionsChecker(shapes)

// The other kinds come from the request or the installation, and would come again.
const passingKinds: ReadonlyArray<Kind> = ["Timeout", "Spawn", "Signal", "Status"]

const mayPass = (refusal: Refusal): refusal is Unjudged =>
  refusal._tag === "Unjudged" && passingKinds.includes(refusal.kind)

export const guardedStep = <A, E, R>(step: Step<A, E, R>): Effect.Effect<A, E | Refusal, R | Covenant> =>
  Effect.gen(function* () {
    const mistake = refuseOptions(step)
    if (mistake !== undefined) return yield* Effect.fail(unjudged(mistake))
    // The action runs on this fiber, and so has its services.
    const run = step.execute as Effect.Effect<A, E>
    const call = { covenant: yield* Covenant, tool: step.name, args: undefined, describe: step.evidence, run }

    // Only a refusal before the action is retried. The action may fail with an Unjudged of its own, half done.
    const attempt = Effect.flatMap(Effect.exit(guardedCall(call, parseSettings(step, ownNames))), (exit) =>
      Exit.isSuccess(exit) && exit.value._tag === "Refused" && mayPass(exit.value.refusal)
        ? Effect.fail(exit.value.refusal)
        : Effect.succeed(exit)
    )
    const outcome = yield* Effect.flatten(step.retry === undefined ? attempt : Effect.retry(attempt, step.retry))
    return outcome._tag === "Ran" ? outcome.value : yield* Effect.fail(outcome.refusal)
  })
