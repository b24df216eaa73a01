// A process must be sent the whole conversation, and takes 64 MiB at most. A longer one can still be judged as long as
// no rule reads it.
import * as Effect from "effect/Effect"
import { type History, historyOf } from "../core/history.js"
import { maxBytes } from "../core/limits.js"
import type { Engine } from "./engine.js"
import { tooLarge } from "./failures.js"
import { enterRoot } from "./root.js"

const measured = new WeakMap<History, { calls: number; bytes: number }>()

const bytesOf = (history: History, calls: ReadonlyArray<unknown>): number => {
  const known = measured.get(history) ?? { calls: 0, bytes: 0 }
  for (; known.calls < calls.length; known.calls++) known.bytes += Buffer.byteLength(JSON.stringify(calls[known.calls]))
  measured.set(history, known)
  return known.bytes
}

export const droppingUnreadHistory = (engine: Engine): Engine => {
  let readsTranscript: ((root: string, configLayer: string | undefined) => boolean) | undefined
  return {
    ...engine,
    check: (request) => {
      const { session } = "input" in request ? request.input : {}
      const history = session && historyOf(session.toolCalls)
      // Half of the limit is left for the call itself.
      if (!("input" in request) || !history || bytesOf(history, session.toolCalls) <= maxBytes / 2) {
        return engine.check(request)
      }
      return Effect.gen(function* () {
        const root = enterRoot(request.repoRoot)
        if (typeof root !== "string") return yield* Effect.fail(root)
        // It loads the config's parser, which most users of pdks never need.
        const { makeReadsTranscript } = yield* Effect.promise(() => import("../engine/config/readsTranscript.js"))
        if (!(readsTranscript ??= makeReadsTranscript())(root, request.configLayer)) {
          return yield* engine.check({
            ...request,
            input: { ...request.input, session: { ...session, toolCalls: [] } }
          })
        }
        if (bytesOf(history, session.toolCalls) <= maxBytes) return yield* engine.check(request)
        return yield* Effect.fail(tooLarge("the conversation, which a rule reads,"))
      })
    }
  }
}
