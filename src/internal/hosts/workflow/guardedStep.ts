// The body of a guarded activity. It stores nothing in the workflow, so all of it runs again whenever the activity
// does.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schedule from "effect/Schedule"
import { Covenant } from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Kind, Unjudged } from "../../../Verdict.js"
import { optionsChecker } from "../../core/options.js"
import { expecting, optional, text } from "../../core/shape.js"
import { unjudged } from "../../verbs/failures.js"
import { type Refusal, refusalIn } from "../shared/call.js"
import { guardedCall } from "../shared/guardedCall.js"
import { type HostOptions, parseSettings } from "../shared/settings.js"

interface ActivityBody<A, E, R> extends HostOptions {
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

// These kinds of failure may be temporary. The others come from the request or the installation, and would happen
// again.
const passingKinds: ReadonlyArray<Kind> = ["Timeout", "Spawn", "Signal", "Status"]

const mayPass = (refusal: Refusal): refusal is Unjudged =>
  refusal._tag === "Unjudged" && passingKinds.includes(refusal.kind)

export const guardedStep = <A, E, R>(step: ActivityBody<A, E, R>): Effect.Effect<A, E | Refusal, R | Covenant> =>
  Effect.gen(function* () {
    const mistake = refuseOptions(step)
    if (mistake !== undefined) return yield* Effect.fail(unjudged(mistake))
    // The cast is safe because the action runs on this fiber, which has the services that it needs.
    const run = step.execute as Effect.Effect<A, E>
    const call = { covenant: yield* Covenant, tool: step.name, args: undefined, describe: step.evidence, run }

    // Only a refusal from before the action is retried. An Unjudged from the action itself may leave it half done.
    const attempt = Effect.flatMap(
      Effect.exit(guardedCall(call, parseSettings({ ...step, transaction: step.transaction ?? false }, ownNames))),
      (exit) =>
        Exit.isSuccess(exit) && exit.value._tag === "Refused" && mayPass(exit.value.refusal)
          ? Effect.fail(exit.value.refusal)
          : Effect.succeed(exit)
    )
    const outcome = yield* Effect.flatten(step.retry === undefined ? attempt : Effect.retry(attempt, step.retry))
    return outcome._tag === "Ran" ? outcome.value : yield* Effect.fail(refusalIn(outcome))
  })
