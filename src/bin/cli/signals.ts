// A signal interrupts the command, which then ends its children and removes what it has made.
import * as Effect from "effect/Effect"
import { setImmediate } from "node:timers/promises"

const controller = new AbortController()
const abort = (): void => controller.abort()

// Of the three, only SIGINT can break into a pattern that keeps the thread busy.
const unheardWhileBusy = ["SIGTERM", "SIGHUP"] as const

const listenTo = (signals: ReadonlyArray<NodeJS.Signals>): void => signals.forEach((name) => process.on(name, abort))

export const abortOnSignals = (): AbortSignal => {
  listenTo(["SIGINT", ...unheardWhileBusy])
  return controller.signal
}

/** Lets in the signals that came while the thread was busy. Node reads them between one turn and the next. */
export const hearSignals = (): Promise<void> => setImmediate().then(() => setImmediate())

/** SIGTERM and SIGHUP end the process at once during `work`, so the command must hold nothing to clean up. */
export const killable = <A, E>(work: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.andThen(
    Effect.promise(hearSignals),
    Effect.acquireUseRelease(
      Effect.sync(() => unheardWhileBusy.forEach((name) => process.off(name, abort))),
      () => work,
      () => Effect.sync(() => listenTo(unheardWhileBusy))
    )
  )
