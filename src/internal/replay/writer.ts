// Appends events to a chain. The caller says how each line is stored.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { oneAtATime } from "../verbs/slots.js"
import { type Chain, type ChainLine, makeChain, type NewEvent } from "./chain.js"
import { type ReplayLogError, unwritable } from "./error.js"
import type { EntryContext } from "./format.js"

export interface Writer {
  readonly hash: () => string
  /** Stores the event and returns its entry's number. It cannot be interrupted halfway. */
  readonly append: (event: NewEvent, context: Omit<EntryContext, "time">) => Effect.Effect<number, ReplayLogError>
}

/** Makes a writer for a synchronous store, which needs no queue. */
export const immediateWriter = (store: (line: ChainLine) => void, chain: Chain = makeChain()): Writer => ({
  hash: chain.hash,
  append: (event, context) =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => {
      try {
        const line = chain.link(event, { time: new Date(now).toISOString(), ...context })
        store(line)
        line.commit()
        return Effect.succeed(line.entry)
      } catch (error) {
        return Effect.fail(unwritable(error))
      }
    })
})

/** Makes a writer for an asynchronous store. The store gets one line at a time, and a line that fails is left out. */
export const queuedWriter = (
  store: (line: ChainLine) => Effect.Effect<void, ReplayLogError>,
  chain: Chain = makeChain()
): Writer => {
  const inTurn = oneAtATime()
  const appendNow = Effect.fnUntraced(function* (event: NewEvent, context: Omit<EntryContext, "time">) {
    const time = new Date(yield* Clock.currentTimeMillis).toISOString()
    const line = yield* Effect.try({ try: () => chain.link(event, { time, ...context }), catch: unwritable })
    yield* Effect.catchAllDefect(store(line), (defect) => Effect.fail(unwritable(defect)))
    line.commit()
    return line.entry
  })
  return { hash: chain.hash, append: (event, context) => inTurn(Effect.uninterruptible(appendNow(event, context))) }
}
