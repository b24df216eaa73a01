import * as Effect from "effect/Effect"
import * as FiberRef from "effect/FiberRef"
import { SyncScheduler } from "effect/Scheduler"

/** Whether the fiber may wait for the event loop. It may not under `Effect.runSync`, which would then fail. */
export const canWait: Effect.Effect<boolean> = Effect.map(
  FiberRef.get(FiberRef.currentScheduler),
  (scheduler) => !(scheduler instanceof SyncScheduler)
)
