import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Effect from "effect/Effect"
import { checkCovenant } from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import { Unjudged } from "../../Verdict.js"
import { judging, readSource, reportVerdict } from "./judging.js"
import { oneLine } from "./output.js"

const readInput = (file: string): Effect.Effect<CovenantInput, Unjudged> =>
  Effect.tryMap(readSource(file), {
    // The verb validates it.
    try: (bytes) => JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) as CovenantInput,
    catch: (error) =>
      new Unjudged({
        kind: "InvalidInput",
        reason: `${file === "-" ? "stdin" : file} is not JSON in UTF-8: ${oneLine((error as Error).message)}`
      })
  })

export const check = Command.make(
  "check",
  { file: Args.text({ name: "FILE" }).pipe(Args.withDescription("An input as JSON, or - for stdin.")), judging },
  ({ file, judging }) =>
    reportVerdict(
      judging,
      Effect.flatMap(readInput(file), (input) => checkCovenant({ ...judging.options, input }))
    )
).pipe(Command.withDescription("Judge proposed tool calls."))
