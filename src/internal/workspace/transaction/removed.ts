// A command may remove a worktree in which it has a step. Nothing is then left there to judge.
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { type Unjudged, Upheld } from "../../../Verdict.js"
import { hasConfig } from "../../engine/commands/worktrees.js"
import { listsWorktree } from "../git/state/place.js"
import { onStore } from "../service/attempt.js"
import { newRecord } from "../steps/record.js"
import { removeOpen } from "../store/openSteps.js"
import type { Kept } from "./settle.js"
import type { Step } from "./step.js"

/** A plain folder may have taken its place. Deleting the worktree's config and `.git` file does not remove it. */
export const hasLostWorktree = ({ plan: { root }, stored }: Step): boolean => {
  const place = stored.repositories[0]?.place
  const wasLinked = place !== undefined && place.gitFolder !== place.sharedFolder
  return !existsSync(root) || (wasLinked && !listsWorktree(place) && !hasConfig(root))
}

export const closeRemoved = (step: Step): Effect.Effect<Kept, Unjudged> =>
  Effect.gen(function* () {
    const nothing = { advisories: "", findings: [] }
    const record = yield* newRecord(step, "command", new Upheld(nothing))
    yield* onStore(() => removeOpen(step.home, step.file))
    return { _tag: "Kept", record, changes: [], notes: [], ...nothing } as const
  })
