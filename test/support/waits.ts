import { Effect, Fiber, TestClock } from "effect"
import { setTimeout } from "node:timers/promises"
import { Covenant } from "../../src/Covenant.js"

/** Waits in real time, whatever the test's clock says. */
export const once = (holds: () => boolean) =>
  Effect.promise(async (signal) => {
    while (!holds()) await setTimeout(5, undefined, { signal })
  })

/** Lets a test move the clock on a call that waits after its check, and not on the check's own deadline. */
export const afterCheck = () => {
  let isChecked = false
  const watching = Effect.updateService(Covenant, ({ check }) => ({
    check: (request) => Effect.tap(check(request), () => Effect.sync(() => (isChecked = true)))
  }))
  const checked = once(() => isChecked)

  /** Moves the clock on until the call ends. */
  const outlast = Effect.fn(function* (call) {
    let hasEnded = false
    const fiber = yield* Effect.fork(
      Effect.ensuring(
        call,
        Effect.sync(() => (hasEnded = true))
      )
    )
    yield* checked
    while (!hasEnded) {
      yield* TestClock.adjust("30 seconds")
      yield* Effect.promise(() => setTimeout(5))
    }
    return yield* Fiber.join(fiber)
  })
  return { checked, outlast, watching }
}
