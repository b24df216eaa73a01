// The roots in which a command needs a step, and what it will delete in each.
import type { PlacedCommand } from "../steps/commands.js"
import { otherRootsOf } from "../steps/worktrees.js"
import type { Plan } from "../store/format.js"
import { type Doomed, doomedBy } from "./doomed.js"

export interface Reached extends Doomed {
  readonly root: string
}

/** The plan's own root comes first. */
export const reachOf = (plan: Plan, commands: ReadonlyArray<PlacedCommand>): Array<Reached> =>
  [plan.root, ...otherRootsOf(plan.root, commands)].map((root) => ({ root, ...doomedBy({ ...plan, root }, commands) }))
