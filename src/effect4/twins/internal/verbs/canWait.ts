import * as Effect from "effect/Effect"
import { Scheduler } from "effect/Scheduler"

/** Whether the fiber may wait for the event loop. It may not under `runSync`, which would then fail. */
export const canWait: Effect.Effect<boolean> = Effect.map(Scheduler, ({ executionMode }) => executionMode === "async")
