// Finds the project that a call belongs to.
import { existsSync } from "node:fs"
import { dirname, isAbsolute, resolve } from "node:path"
import { NoAnswer } from "../../core/outcome.js"
import { unlessThrown } from "../../core/values.js"
import { programsIn } from "../../engine/commands/flatten.js"
import { plainWrites } from "../../engine/commands/plainWrites.js"
import { configNames } from "../../engine/config/configFile.js"
import { unlessTooLarge } from "../../engine/runtime/tooLarge.js"
import { isLinkedWorktree } from "../../workspace/git/state/place.js"
import { realPlace } from "../../workspace/service/files.js"
import { type HookCall, pathsOf } from "./events.js"
import type { Hooked } from "./hooked.js"

const folderAndParents = (folder: string): Array<string> => [
  folder,
  ...(dirname(folder) === folder ? [] : folderAndParents(dirname(folder)))
]

export const nearestRoot = (folder: string): string | undefined =>
  folderAndParents(realPlace(resolve(folder))).find((each) => configNames.some((name) => existsSync(`${each}/${name}`)))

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
  const programs = unlessTooLarge(() => programsIn(command, cwd))
  if (programs instanceof NoAnswer) return [own]
  const rootAt = (folder: string): string => {
    const isInProject = isAbsolute(folder) && unlessThrown(() => nearestRoot(folder)) !== undefined
    const root = isInProject ? rootFor(folder, started)! : own
    return root === started || isLinkedWorktree(root) ? root : own
  }
  const rootsAt = (folders: ReadonlyArray<string>): Array<string> => [...new Set(folders)].map(rootAt)
  const running = rootsAt(programs.flatMap(({ name, cwd }) => (name === "cd" || name === "pushd" ? [] : cwd)))
  const written = rootsAt(plainWrites(command, cwd).map(({ path }) => dirname(path)))
  return [...(new Set(running).size === 1 ? running : []), own, ...running, ...written]
}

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
