// Finds a repository's folders, without running git.
import { existsSync, realpathSync } from "node:fs"
import { posix } from "node:path"
import { textOfFile } from "../../service/files.js"
import type { RepositoryPlace } from "../../store/format.js"

const pointerIn = (file: string, label: string): string | undefined => {
  const text = textOfFile(file).trimEnd()
  return text !== "" && text.startsWith(label)
    ? posix.resolve(posix.dirname(file), text.slice(label.length))
    : undefined
}

export const repositoryAt = (top: string): RepositoryPlace | undefined => {
  const dotGit = posix.join(top, ".git")
  const named = existsSync(`${dotGit}/`) ? dotGit : pointerIn(dotGit, "gitdir: ")
  if (named === undefined || !existsSync(`${named}/HEAD`)) return undefined
  const gitFolder = realpathSync(named)
  return { top, gitFolder, sharedFolder: pointerIn(`${gitFolder}/commondir`, "") ?? gitFolder }
}

export const repositoryAround = (folder: string): RepositoryPlace | undefined =>
  repositoryAt(folder) ?? (folder === "/" ? undefined : repositoryAround(posix.dirname(folder)))

export const listsWorktree = ({ top, gitFolder }: RepositoryPlace): boolean =>
  pointerIn(`${gitFolder}/gitdir`, "") === `${top}/.git`

/** Whether a repository lists this folder as one of its worktrees. A `.git` file alone does not make it one. */
export const isLinkedWorktree = (folder: string): boolean => {
  const place = repositoryAt(folder)
  return place !== undefined && listsWorktree(place)
}
