// Closes the calls that got no second hook, because they were denied or interrupted, or their hook was killed. A person
// may have worked since, so nothing is ever undone here.
import * as Effect from "effect/Effect"
import { Covenant } from "../../../Covenant.js"
import type { Unjudged } from "../../../Verdict.js"
import { onStore } from "../../workspace/service/attempt.js"
import { homeOf } from "../../workspace/store/home.js"
import { withStoreLock } from "../../workspace/store/lock.js"
import { removeOpen } from "../../workspace/store/openSteps.js"
import { closeUnseenWrite } from "../../workspace/transaction/leftovers.js"
import { reportOn } from "../../workspace/transaction/watch.js"
import type { OpenCall } from "./conversation.js"
import { type Hooked, inRoot, isRemovedWorktree } from "./hooked.js"

/** Gives a note for each call during which a rule was broken. A call that is known to be `unused` is only forgotten. */
export const closeCalls = (
  hooked: Hooked,
  ids: ReadonlyArray<string> | undefined,
  state: "unused" | "mayHaveRun",
  isOver: (call: OpenCall) => boolean = () => true
): Effect.Effect<Array<string>, Unjudged> =>
  Effect.gen(function* () {
    const { conversation, settings } = hooked
    const notes: Array<string> = []
    for (const call of (yield* onStore(() => conversation.openCalls(ids))).filter(isOver)) {
      const { id, kind, step, otherRoots = [] } = call
      for (const root of [call.root, ...otherRoots]) {
        if (kind !== "write" && kind !== "command") continue
        const home = yield* onStore(() => homeOf(root, settings.transaction?.store))
        const file = { kind, id: step, holder: conversation.holder }
        if (kind === "write") yield* onStore(() => closeUnseenWrite(home, file))
        else if (state === "mayHaveRun" && !isRemovedWorktree(hooked, root)) {
          const report = withStoreLock(home, reportOn(home, file, settings.check))
          notes.push(...(yield* Effect.provideService(report, Covenant, inRoot(hooked, root).covenant)).notes)
        }
        yield* onStore(() => removeOpen(home, file))
      }
      yield* onStore(() => conversation.close(id))
    }
    return notes
  })
