// Brings plain work on files into Effect. That work is synchronous, which is several times faster than the thread pool.
import * as Effect from "effect/Effect"
import { setImmediate } from "node:timers/promises"
import { isUnjudged, Unjudged } from "../../../Verdict.js"

/** Puts what could not be done in front of the cause. */
export const explained =
  (what: string) =>
  (error: unknown): Unjudged =>
    new Unjudged({ kind: isUnjudged(error) ? error.kind : "Spawn", reason: `${what}: ${(error as Error).message}` })

export const onFiles = <A>(what: string, work: () => A): Effect.Effect<A, Unjudged> =>
  Effect.try({ try: work, catch: explained(what) })

export const onStore = <A>(work: () => A): Effect.Effect<A, Unjudged> => onFiles("cannot use the store", work)

/** Lets a long loop share the thread: `if (pace.isDue()) await pace.pause()`. A pause throws after an interruption. */
export interface Pace {
  readonly isDue: () => boolean
  readonly pause: () => Promise<void>
}

const sliceMs = 8

export const inSlices = <A>(what: string, work: (pace: Pace) => Promise<A>): Effect.Effect<A, Unjudged> =>
  Effect.tryPromise({
    try: (signal) => {
      let sliceStart = performance.now()
      return work({
        isDue: () => performance.now() - sliceStart > sliceMs,
        pause: async () => {
          await setImmediate()
          signal.throwIfAborted()
          sliceStart = performance.now()
        }
      })
    },
    catch: explained(what)
  })
