// Finds the worktrees of a project's repository by reading git's own list of them, because the judge never runs git.
import { existsSync, realpathSync } from "node:fs"
import { posix } from "node:path"
import { configNames } from "../config/names.js"
import { readBytes, unlessUnreadable } from "../runtime/files.js"
import { isAtOrBelow } from "../runtime/paths.js"
import { foldersIn } from "./disk.js"

/** The top folder of the worktree that contains this folder. */
export const topAround = (folder: string): string | undefined =>
  existsSync(`${folder}/.git`)
    ? folder
    : posix.dirname(folder) === folder
      ? undefined
      : topAround(posix.dirname(folder))

const lineOf = (file: string): string => unlessUnreadable(() => readBytes(file).toString().trimEnd()) ?? ""

/** The git folder that all the worktrees of a repository share. */
export const sharedFolderOf = (top: string): string =>
  posix.resolve(top, /^gitdir: (.*?)(?:\/worktrees\/[^/]+)?$/.exec(lineOf(`${top}/.git`))?.[1] ?? ".git")

export interface Worktree {
  readonly top: string
  /** Where the project is in this worktree. It lies below `top` if the project is a part of a larger repository. */
  readonly root: string
}

/** The root's own worktree is among them. One that lies inside another comes before it. */
export const worktreesOf = (root: string): Array<Worktree> => {
  const own = topAround(root)
  if (own === undefined) return []
  const shared = sharedFolderOf(own)
  const linked = foldersIn(`${shared}/worktrees`).map((each) => posix.resolve(each, lineOf(`${each}/gitdir`)))
  const tops = [shared, ...linked]
    .filter((dotGit) => dotGit.endsWith("/.git") && existsSync(dotGit))
    .map((dotGit) => realpathSync.native(posix.dirname(dotGit)))
  return [...new Set([own, ...tops])]
    .sort((a, b) => b.length - a.length)
    .map((top) => ({ top, root: posix.join(top, posix.relative(own, root)) }))
}

/** `path` must have its links resolved. */
export const worktreeAt = (worktrees: ReadonlyArray<Worktree>, path: string): Worktree | undefined =>
  worktrees.find(({ top }) => isAtOrBelow(path, top))

/** Git takes the end of a worktree's path as its name, if it fits no other worktree. */
export const worktreeNamed = (worktrees: ReadonlyArray<Worktree>, name: string): Worktree | undefined => {
  const [first, second] = worktrees.filter(({ top }) => top.endsWith(`/${name}`))
  return second === undefined ? first : undefined
}

export const hasConfig = (folder: string): boolean => configNames.some((name) => existsSync(`${folder}/${name}`))

/**
 * The folder whose config judges the changes in `root`. A linked worktree has no config if its branch is older than the
 * config, or if the config is not committed yet. The main worktree's config then applies.
 */
export const configRootOf = (root: string): string | undefined => {
  if (hasConfig(root)) return root
  const main = worktreesOf(root).find(({ top }) => sharedFolderOf(top) === `${top}/.git`)
  return main && hasConfig(main.root) ? main.root : undefined
}
