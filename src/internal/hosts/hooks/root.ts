// Finds the project that a call belongs to.
import { dirname, isAbsolute, resolve } from "node:path"
import { unlessThrown } from "../../core/values.js"
import { hasConfig, worktreesOf } from "../../engine/commands/worktrees.js"
import { isLinkedWorktree } from "../../workspace/git/state/place.js"
import { realPlace } from "../../workspace/service/files.js"
import { foldersOf, otherRootsOf } from "../../workspace/steps/worktrees.js"
import { type HookCall, pathsOf } from "./events.js"
import type { Hooked } from "./hooked.js"

const folderAndParents = (folder: string): Array<string> => [
  folder,
  ...(dirname(folder) === folder ? [] : folderAndParents(dirname(folder)))
]

export const nearestRoot = (folder: string): string | undefined =>
  folderAndParents(realPlace(resolve(folder))).find(hasConfig)

/**
 * `started` is the project in which the agent was started. A config below it counts only in a linked worktree.
 * Otherwise the agent could write a lax config there and escape the rules.
 */
const rootFor = (place: string, started: string | undefined): string | undefined => {
  const own = nearestRoot(place)
  if (own === undefined || started === undefined || !own.startsWith(`${started}/`)) return own ?? started
  const between = folderAndParents(own).filter((folder) => folder.startsWith(`${started}/`))
  return between.some(isLinkedWorktree) ? own : started
}

/**
 * A command belongs to the root of its folder, and to each worktree in which its text shows it to run or write. If it
 * runs in one worktree alone, as `cd trees/work && npm test` does, that one comes first.
 */
const rootsOfCommand = (command: string, cwd: string, own: string, started: string | undefined): Array<string> => {
  const rootAt = (folder: string): string => {
    const isInProject = isAbsolute(folder) && unlessThrown(() => nearestRoot(folder)) !== undefined
    const root = isInProject ? rootFor(folder, started)! : own
    return root === started || isLinkedWorktree(root) ? root : own
  }
  const placed = { text: command, cwd }
  const folders = foldersOf(placed)
  const [running, written] = [folders.running.map(rootAt), folders.written.map(rootAt)]
  return [...(new Set(running).size === 1 ? running : []), own, ...running, ...written, ...otherRootsOf(own, [placed])]
}

/** Whether the call needs a step in this one of its roots. In another worktree that it only looks at, it does not. */
export const needsStepIn = (
  { event: { cwd }, started }: Pick<Hooked, "event" | "started">,
  reach: ReadonlyArray<{ readonly root: string }>,
  root: string
): boolean =>
  reach.some((each) => each.root === root) ||
  root === rootFor(cwd, started) ||
  !worktreesOf(reach[0]?.root ?? root).some((each) => each.root === root)

/**
 * The roots that a call may change. The first one judges the call beforehand. With no config anywhere, the judge will
 * say how to make one.
 */
export const rootsOfCall = (
  { event: { cwd }, started }: Pick<Hooked, "event" | "started">,
  { action }: HookCall
): [string, ...Array<string>] => {
  const ofFolder = rootFor(cwd, started)
  const own = ofFolder ?? realPlace(cwd)
  const roots =
    action._tag === "Command"
      ? rootsOfCommand(action.command, cwd, own, started)
      : pathsOf(action).map((path) => rootFor(dirname(resolve(cwd, path)), started ?? ofFolder) ?? own)
  const [first = own, ...others] = new Set(roots)
  return [first, ...others]
}
