// Some rules depend on the host, so the guard applies them itself and adds what they find to the judge's verdict.
import * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { Blocked, type Finding } from "../../../Verdict.js"

/** Every finding of `findingsIn` blocks. */
export const withOwnFindings = (
  covenant: Covenant.Service,
  findingsIn: (input: CovenantInput) => ReadonlyArray<Finding>
): Covenant.Service => ({
  check: (request) => {
    const own = "input" in request ? findingsIn(request.input) : []
    if (own.length === 0) return covenant.check(request)
    const refuse = (reason: string, findings: ReadonlyArray<Finding>) => {
      const lines = own.map(
        ({ rule, path, message }) => `rule '${rule}' broken${path ? ` on ${path}` : ""}: ${message}\n`
      )
      return Effect.fail(new Blocked({ reason: lines.join("") + reason, findings: [...own, ...findings] }))
    }
    return Effect.matchEffect(covenant.check(request), {
      onSuccess: ({ findings }) => refuse("", findings),
      onFailure: (error) =>
        error._tag === "Blocked" && error.fault === undefined
          ? refuse(error.reason, error.findings)
          : Effect.fail(error)
    })
  }
})
