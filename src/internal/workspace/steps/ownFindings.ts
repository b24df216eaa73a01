// Some rules depend on the host, so the guard applies them itself and adds what they find to the judge's verdict.
import * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { Blocked, type Finding, type Upheld } from "../../../Verdict.js"
import { findingLine } from "../../engine/adapter/findingLine.js"

/** Refuses for the guard's own findings as well. If the judge could not apply the rules, that is the whole answer. */
export const alsoRefusing = (own: ReadonlyArray<Finding>, verdict: Upheld | Blocked): Blocked => {
  if (verdict._tag === "Blocked" && verdict.fault !== undefined) return verdict
  const reason = own.map(findingLine).join("") + (verdict._tag === "Blocked" ? verdict.reason : "")
  return new Blocked({ reason, findings: [...own, ...verdict.findings] })
}

/** Every finding of `findingsIn` blocks. */
export const withOwnFindings = (
  covenant: Covenant.Service,
  findingsIn: (input: CovenantInput) => ReadonlyArray<Finding>
): Covenant.Service => ({
  check: (request) => {
    const own = "input" in request ? findingsIn(request.input) : []
    if (own.length === 0) return covenant.check(request)
    return Effect.matchEffect(covenant.check(request), {
      onSuccess: (upheld) => Effect.fail(alsoRefusing(own, upheld)),
      onFailure: (error) => Effect.fail(error._tag === "Blocked" ? alsoRefusing(own, error) : error)
    })
  }
})
