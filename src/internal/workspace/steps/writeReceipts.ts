// The layers of both engines leave a receipt for each Upheld write, by which `guard` makes that write a step.
import * as Effect from "effect/Effect"
import type { Engine } from "../../verbs/engine.js"
import { leaveReceipt } from "../../verbs/receipts.js"

// Most programs only check, and should not pay for loading the store's code.
const loadSteps = Effect.promise(() => import("./guardedWrites.js"))

export const withWriteReceipts = (engine: Engine): Engine => ({
  ...engine,
  check: (request) =>
    "input" in request && request.input.toolCalls.some(({ fileChange }) => fileChange !== undefined)
      ? Effect.tap(engine.check(request), (verdict) =>
          leaveReceipt({
            around: (action) =>
              Effect.flatMap(loadSteps, ({ asGuardedWrite }) => asGuardedWrite(action, request, verdict))
          })
        )
      : engine.check(request)
})
