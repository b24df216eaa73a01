// Masks a handler's results, including the preliminary ones.
import * as Prompt from "effect/ai/Prompt"
import type * as Tool from "effect/ai/Tool"
import * as Stream from "effect/Stream"
import type { Masking } from "../../workspace/steps/secrets.js"

type Result = Tool.HandlerResult<Tool.Any>

export const maskedResults = <E>(
  results: Stream.Stream<Result, E>,
  { mask, textStream }: Masking
): Stream.Stream<Result, E> => {
  let [previous, stream] = ["", textStream()]
  /**
   * If a text starts with the previous one, it is the whole output so far. Otherwise it is the next piece of output,
   * and may complete a secret that the previous piece began.
   */
  const maskProgress = (text: string): string => {
    if (text.startsWith(previous)) stream = textStream()
    previous = text
    return stream.push(text)
  }
  const maskResult = (result: Result): Result => {
    const { encodedResult, modelOutput, preliminary } = result
    const parts = modelOutput?.map((part) => (part.type === "text" ? Prompt.textPart({ text: mask(part.text) }) : part))
    const masked = { ...mask(result), ...(parts && { modelOutput: parts }) }
    if (!preliminary || typeof encodedResult !== "string") return masked
    const text = maskProgress(encodedResult)
    return { ...masked, encodedResult: text, result: result.result === encodedResult ? text : masked.result }
  }
  return Stream.mapError(Stream.map(results, maskResult), mask)
}
