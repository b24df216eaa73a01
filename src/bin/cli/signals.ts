// A signal interrupts the running command, which then ends its child processes and cleans up.
import * as Effect from "effect/Effect"
import { setImmediate } from "node:timers/promises"

const controller = new AbortController()
const abort = (): void => controller.abort()

// While a pattern keeps the thread busy, only SIGINT can interrupt it. Listeners for these signals would have to wait.
const unheardWhileBusy = ["SIGTERM", "SIGHUP"] as const

const listenTo = (signals: ReadonlyArray<NodeJS.Signals>): void => signals.forEach((name) => process.on(name, abort))

export const abortOnSignals = (): AbortSignal => {
  listenTo(["SIGINT", ...unheardWhileBusy])
  return controller.signal
}

/**
 * Waits until Node has delivered any signal that arrived while the thread was busy. That takes two turns of the loop.
 */
export const hearSignals = (): Promise<void> => setImmediate().then(() => setImmediate())

/** Lets SIGTERM and SIGHUP end the process at once during `work`. The command must have nothing to clean up by then. */
export const killable = <A, E>(work: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.andThen(
    Effect.promise(hearSignals),
    Effect.acquireUseRelease(
      Effect.sync(() => unheardWhileBusy.forEach((name) => process.off(name, abort))),
      () => work,
      () => Effect.sync(() => listenTo(unheardWhileBusy))
    )
  )
