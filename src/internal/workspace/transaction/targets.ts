// What an undo makes of each path.
import { type Difference, isGitSettings, shownPath } from "./differences.js"
import { joined, readablePath, statOf } from "./disk.js"
import { withoutHooksPath } from "./hooks.js"
import type { Open } from "./journal.js"
import type { Notice, Notices } from "./notices.js"
import { noticesOf, textAfter, textBefore, trustedWrites } from "./observe.js"
import { labelOf, type Step, type Target } from "./rewrite.js"
import { type FileText, replayed } from "./writes.js"

/** The text that the undo gives to each of these paths, since that is Upheld by itself. */
export type Spared = ReadonlyMap<string, FileText>

/** Gives a file this text. There is nothing to do if it has that text already. */
const targetWith = (open: Open, difference: Difference, text: FileText, now: FileText): Target | undefined => {
  const { area, path, before, after } = difference
  if (text === now) return undefined
  const model = [before, after].find((entry) => entry?.kind === "file")
  if (text === textBefore(open, difference) || model === undefined) return { area, path, wanted: before }
  if (text === undefined) return { area, path }
  return { area, path, wanted: { ...model, state: "settled" }, bytes: Buffer.from(text) }
}

interface UndoPlan {
  readonly targets: Array<Target>
  /** The paths that need no change, and those whose guarded write goes with the action's change. */
  readonly left: Array<string>
  readonly entangled: Array<string>
}

/** Where each path goes back to: the checkpoint, with the guarded writes made on it. */
export const planUndo = async (
  open: Open,
  differences: ReadonlyArray<Difference>,
  spared: Spared
): Promise<UndoPlan> => {
  const plan: UndoPlan = { targets: [], left: [], entangled: [] }
  for (const difference of differences) {
    const { area, path, before } = difference
    const isSpared = spared.has(shownPath(difference))
    const isNewSettings = isGitSettings(difference) && before === undefined
    let target: Target | undefined = { area, path, wanted: before }
    if (isSpared || isNewSettings || noticesOf(open, difference).length > 0) {
      const now = await textAfter(difference)
      const writes = trustedWrites(open, difference, now)
      const { text, isWhole } = replayed(textBefore(open, difference), writes)
      if (isSpared) target = targetWith(open, difference, spared.get(shownPath(difference)), now)
      // A new repository stays, and cannot do without its settings.
      else if (isNewSettings) target = targetWith(open, difference, now && withoutHooksPath(now), now)
      else if (writes.length > 0) target = targetWith(open, difference, text, now)
      if (!isSpared && !isWhole) plan.entangled.push(labelOf(difference))
    }
    if (target === undefined) plan.left.push(labelOf(difference))
    else plan.targets.push(target)
  }
  return plan
}

/** Whether a guarded write has reached the file since `planned`, the notices on which the undo was planned. */
export const isOvertaken = (open: Open, planned: Notices, step: Step): boolean => {
  const now = noticesOf(open, step)
  const begun = (notices: ReadonlyArray<Notice> = []): number =>
    notices.filter(({ stage }) => stage !== "checked").length
  if (begun(now) > begun(planned.get(readablePath(shownPath(step))))) return true
  const hasChanged = () =>
    (statOf(joined(step.area.folder, step.path))?.ctimeMs ?? step.found?.ctime) !== step.found?.ctime
  return now.length > 0 && hasChanged()
}
