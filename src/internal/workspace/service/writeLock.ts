// Makes this process's writes to one project take turns, so that each is judged on the text that it replaces.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { Unjudged } from "../../../Verdict.js"
import { enterRoot } from "../../verbs/root.js"
import { Enclosing } from "./enclosing.js"
import { type QueuePlace, Workspace } from "./workspace.js"

// The holder may itself be waiting for this call, through a lock of the host's, so the wait needs an end.
const failWhenStuck = Effect.fnUntraced(function* (place: QueuePlace, patience: Duration.Duration) {
  let served: number
  do {
    served = place.served()
    yield* Effect.sleep(patience)
  } while (place.served() !== served)
  const reason = `another call has held up changes to the project's files for over ${Duration.format(patience)}`
  return yield* Effect.fail(new Unjudged({ kind: "Timeout", reason }))
})

/** Holds the lock until the scope closes. */
export const takeWriteLock = (root: string, patience: Duration.Duration): Effect.Effect<void, Unjudged, Scope.Scope> =>
  Effect.gen(function* () {
    const [workspace, { writeId = "" }] = [yield* Workspace, yield* Enclosing]
    // Two spellings of one folder share a lock.
    const real = enterRoot(root)
    if (typeof real !== "string") return yield* Effect.fail(real)
    const place = yield* workspace.queueFor(`writes ${writeId} ${real}`)
    if (place.isFirst) return
    yield* Effect.raceFirst(Effect.interruptible(place.turn), Effect.interruptible(failWhenStuck(place, patience)))
  })
