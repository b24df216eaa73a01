// Appends events to a chain whose lines are kept anywhere.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { oneAtATime } from "../verbs/slots.js"
import { type Chain, type Line, makeChain } from "./chain.js"
import { type ReplayLogError, unwritable } from "./error.js"
import type { EntryContext, Event } from "./format.js"

export interface Writer {
  readonly hash: () => string
  /** Gives the entry's number, once it is stored. It cannot be interrupted midway. */
  readonly append: (event: Event, context: Omit<EntryContext, "time">) => Effect.Effect<number, ReplayLogError>
}

/** For a store that has kept the line, or thrown, by the time that it returns. Such a store needs no queue. */
export const immediateWriter = (store: (line: Line) => void, chain: Chain = makeChain()): Writer => ({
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

/** For a store that takes time. It is given one line at a time, and one that it fails to store is left out. */
export const queuedWriter = (
  store: (line: Line) => Effect.Effect<void, ReplayLogError>,
  chain: Chain = makeChain()
): Writer => {
  const inTurn = oneAtATime()
  const appendNow = Effect.fnUntraced(function* (event: Event, context: Omit<EntryContext, "time">) {
    const time = new Date(yield* Clock.currentTimeMillis).toISOString()
    const line = yield* Effect.try({ try: () => chain.link(event, { time, ...context }), catch: unwritable })
    yield* Effect.catchAllDefect(store(line), (defect) => Effect.fail(unwritable(defect)))
    line.commit()
    return line.entry
  })
  return { hash: chain.hash, append: (event, context) => inTurn(Effect.uninterruptible(appendNow(event, context))) }
}
