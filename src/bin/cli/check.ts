import * as Effect from "effect/Effect"
import { checkCovenant, verdict } from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import { Unjudged } from "../../Verdict.js"
import { makeCommand, type PlainCommand } from "./command.js"
import { checkOptions, judgeAndReport, readSource, reportOptions } from "./judging.js"
import { oneLine } from "./output.js"

const readInput = (file: string): Effect.Effect<CovenantInput, Unjudged> =>
  Effect.tryMap(readSource(file), {
    // The cast is safe because `checkCovenant` validates its input.
    try: (bytes) => JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) as CovenantInput,
    catch: (error) =>
      new Unjudged({
        kind: "InvalidInput",
        reason: `${file === "-" ? "stdin" : file} is not JSON in UTF-8: ${oneLine((error as Error).message)}`
      })
  })

export const check: PlainCommand = makeCommand({
  description: "Judge proposed tool calls, given as JSON in FILE, or on stdin for -.",
  operands: ["<FILE>"],
  options: { ...checkOptions, ...reportOptions },
  run: (given, [file]) =>
    judgeAndReport(given, (options) =>
      readInput(file!).pipe(
        Effect.flatMap((input) => checkCovenant({ ...options, input })),
        verdict,
        Effect.map((outcome) => [{ verdict: outcome }])
      )
    )
})
