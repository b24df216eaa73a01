import * as Effect from "effect/Effect"
import { Scheduler } from "effect/Scheduler"

/** False under `runSync`, which fails if its effect waits. */
export const canWait: Effect.Effect<boolean> = Effect.map(Scheduler, ({ executionMode }) => executionMode === "async")
