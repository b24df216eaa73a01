// Turns whatever a user's mapping or `Covenant` service does wrong into a refusal.
import * as Effect from "effect/Effect"
import * as Inspectable from "effect/Inspectable"
import * as Predicate from "effect/Predicate"
import type * as Covenant from "../../../Covenant.js"
import { invalidInput } from "../../verbs/failures.js"
import { withHostDeadline } from "../../verbs/hostDeadline.js"
import type { Refusal } from "./call.js"
import type { Settings } from "./settings.js"

export const refusalOf = (tool: string, error: unknown): Refusal => {
  // By tag, since a user's service may give a verdict as plain data, or from another copy of this package.
  const isVerdict = Predicate.isTagged(error, "Blocked") || Predicate.isTagged(error, "Unjudged")
  if (isVerdict && Predicate.hasProperty(error, "reason") && Predicate.isString(error.reason)) return error as Refusal
  const cause = Predicate.hasProperty(error, "message") && error.message ? error.message : error
  return invalidInput(`cannot tell what ${tool} would do: ${Inspectable.toStringUnknown(cause, 0)}`)
}

/** A user's service may have no deadline, and a check that hung would hold a lock for ever. */
export const bounded = (covenant: Covenant.Service, { check }: Settings): Covenant.Service => ({
  check: (request) =>
    Effect.flatMap(
      withHostDeadline(
        Effect.suspend(() => covenant.check(request)),
        check.timeout
      ),
      (upheld) =>
        Predicate.isTagged(upheld, "Upheld")
          ? Effect.succeed(upheld)
          : Effect.fail(invalidInput("the check succeeded with no Upheld"))
    )
})
