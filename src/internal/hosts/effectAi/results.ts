// Turns the outcome of a guarded call into a toolkit's result.
import { type Outcome, type Refusal, refusalIn } from "../shared/call.js"
import { advisoryText, refusalText } from "../shared/modelText.js"

/** The application reads `result`, and the model reads `encodedResult`. */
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
  if (outcome._tag !== "Ran") {
    const output = outcome._tag === "RefusedAfter" ? outcome.value?.encodedResult : undefined
    return failureFor(refusalIn(outcome), refusalText(outcome), output)
  }
  const { advice, value } = outcome
  const advisory = advisoryText(advice)
  return advisory === undefined ? value : { ...value, encodedResult: { result: value.encodedResult, advisory } }
}
