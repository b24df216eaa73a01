// The embedded engine never waits, so checks in a row would keep timers, I/O and interruption from ever running.
import * as Effect from "effect/Effect"
import { setImmediate } from "node:timers"
import { canWait } from "./canWait.js"

const sliceMs = 4

const waiting = new Set<() => void>()

/** When the work of this turn of the event loop began. */
let sliceStart: number | undefined

const hasTimeLeft = (): boolean => {
  if (sliceStart === undefined) {
    sliceStart = performance.now()
    setImmediate(nextTurn)
  }
  return performance.now() - sliceStart < sliceMs
}

const nextTurn = (): void => {
  sliceStart = undefined
  for (const start of waiting) {
    if (!hasTimeLeft()) return
    waiting.delete(start)
    start()
  }
}

/** Does `work` now, or in a later turn of the event loop if this one has been busy. `work` must not throw. */
export const sharingTheThread = <A, E>(work: () => Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.suspend(() => {
    if (waiting.size === 0 && hasTimeLeft()) return work()
    const later = Effect.async<A, E>((resume) => {
      const start = (): void => resume(work())
      waiting.add(start)
      return Effect.sync(() => waiting.delete(start))
    })
    return Effect.flatMap(canWait, (mayWait) => (mayWait ? later : work()))
  })
