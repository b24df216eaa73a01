// A guarded call's outcome, as a toolkit's result.
import type { Outcome, Refusal } from "../shared/call.js"
import { advisoryText, refusalText } from "../shared/modelText.js"

/** The application reads `result`, and the model `encodedResult`. */
export interface ToolResult {
  readonly isFailure: boolean
  readonly result: unknown
  readonly encodedResult: unknown
}

const failureFor = (refusal: Refusal, reason: string, output?: unknown): ToolResult => ({
  isFailure: true,
  result: refusal,
  encodedResult: {
    _tag: refusal._tag,
    ...(refusal._tag === "Unjudged" && { kind: refusal.kind }),
    reason,
    ...(output !== undefined && { output })
  }
})

export const toToolResult = (outcome: Outcome<ToolResult>): ToolResult => {
  if (outcome._tag === "Refused") return failureFor(outcome.refusal, refusalText(outcome.refusal))
  if (outcome._tag === "RefusedAfter") {
    return failureFor(outcome.refusal, refusalText(outcome.refusal, true), outcome.value?.encodedResult)
  }
  const { advice, value } = outcome
  const advisory = advisoryText(advice)
  return advisory === undefined ? value : { ...value, encodedResult: { result: value.encodedResult, advisory } }
}
