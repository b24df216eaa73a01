// The embedded engine is synchronous, so a long run of checks would keep timers, I/O and interruption from running.
// This file lets the event loop run between them.
import * as Effect from "effect/Effect"
import { setImmediate } from "node:timers"
import { canWait } from "./canWait.js"

const sliceMs = 4

export type InTurn = <A, E>(work: () => Effect.Effect<A, E>) => Effect.Effect<A, E>

/**
 * Makes a function that runs `work` at once, or in a later turn of the event loop if this turn has used up its time.
 * `work` must not throw.
 */
export const sharingTheThread = (): InTurn => {
  const waiting = new Set<() => void>()

  /** The time at which work began in this turn of the event loop. */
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

  return <A, E>(work: () => Effect.Effect<A, E>) =>
    Effect.suspend(() => {
      if (waiting.size === 0 && hasTimeLeft()) return work()
      const later = Effect.async<A, E>((resume) => {
        const start = (): void => resume(work())
        waiting.add(start)
        return Effect.sync(() => waiting.delete(start))
      })
      return Effect.flatMap(canWait, (mayWait) => (mayWait ? later : work()))
    })
}
