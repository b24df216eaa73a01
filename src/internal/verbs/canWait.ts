import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import { SyncScheduler } from "effect/Scheduler"

/** False under `Effect.runSync`, which fails if anything waits for the event loop. */
export const canWait: Effect.Effect<boolean> = Effect.map(
  FiberRef.get(FiberRef.currentScheduler),
  (scheduler) => !(scheduler instanceof SyncScheduler)
)
