// Each pdks process is sent the whole conversation, and accepts at most 64 MiB. A call in a longer conversation can
// still be judged if no rule reads the earlier calls, because they can then be left out.
import * as Effect from "effect/Effect"
import { lineageOf } from "../core/callHistory.js"
import { maxBytes } from "../core/limits.js"
import type { Engine } from "./engine.js"
import { tooLarge } from "./failures.js"
import { enterRoot } from "./root.js"

export const droppingUnreadHistory = (engine: Engine): Engine => {
  let readsTranscript: ((root: string, configLayer: string | undefined) => boolean) | undefined
  return {
    ...engine,
    check: (request) => {
      const { session } = "input" in request ? request.input : {}
      const history = session && lineageOf(session.toolCalls)
      // Half of the limit is left for the call itself.
      if (!("input" in request) || !history || history.bytes <= maxBytes / 2) {
        return engine.check(request)
      }
      return Effect.gen(function* () {
        const root = enterRoot(request.repoRoot)
        if (typeof root !== "string") return yield* Effect.fail(root)
        // This module loads the config parser, which most users of pdks never need.
        const { makeReadsTranscript } = yield* Effect.promise(() => import("../engine/config/readsTranscript.js"))
        if (!(readsTranscript ??= makeReadsTranscript())(root, request.configLayer)) {
          return yield* engine.check({
            ...request,
            input: { ...request.input, session: { ...session, toolCalls: [] } }
          })
        }
        if (history.bytes <= maxBytes) return yield* engine.check(request)
        return yield* Effect.fail(tooLarge("the conversation, which a rule reads,"))
      })
    }
  }
}
