// Finds what git ignores by reading the ignore files, which costs less than running git.
import ignore, { type Ignore } from "ignore"
import { posix } from "node:path"
import { isDependencyFolder } from "../../../core/disposable.js"
import { readBytes, unlessUnreadable } from "../../runtime/files.js"
import { foldersIn } from "../disk.js"
import { unknown } from "../program.js"
import { repositoryAround, sharedFolderOf } from "../worktrees.js"

/** The ignore files that apply in a folder, the nearest first. */
export type IgnoreFiles = ReadonlyArray<{ readonly folder: string; readonly patterns: Ignore }>

export const ignoring = (patterns: string): Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns)

export const withIgnoreFile = (
  outer: IgnoreFiles,
  folder: string,
  file: string = `${folder}/.gitignore`
): IgnoreFiles => {
  const text = unlessUnreadable(() => readBytes(file).toString())
  return text === undefined ? outer : [{ folder, patterns: ignoring(text) }, ...outer]
}

/** The ignore files that apply in a whole worktree, before its own `.gitignore`. */
export const ignoreFilesOf = (top: string): IgnoreFiles =>
  withIgnoreFile([], top, `${sharedFolderOf(top)}/info/exclude`)

/** A folder's path ends in a slash. */
export const ignoresPath = (files: IgnoreFiles, path: string): boolean =>
  files
    .map(({ folder, patterns }) => patterns.test(path.slice(folder.length + 1)))
    .find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false

/** A made-up file inside the folder is tested too, so that the pattern `data/*` counts the same as `data/`. */
const isIgnored = (files: IgnoreFiles, path: string): boolean =>
  files
    .flatMap(({ folder, patterns }) =>
      ["", unknown].map((name) => patterns.test(`${posix.relative(folder, path)}/${name}`))
    )
    .find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false

/** Whether the ignore files of the repository at `top` exclude a file in it. Both paths are absolute. */
export const isIgnoredFile = (top: string, file: string): boolean => {
  const names = posix.relative(top, file).split("/")
  let [files, folder] = [ignoreFilesOf(top), top]
  return names.some((name, depth) => {
    files = withIgnoreFile(files, folder)
    folder = posix.join(folder, name)
    const ending = depth < names.length - 1 ? "/" : ""
    const answers = files.map((each) => each.patterns.test(posix.relative(each.folder, folder) + ending))
    return answers.find(({ ignored, unignored }) => ignored || unignored)?.ignored
  })
}

/** Lists the outermost ignored folders in the root that contain `path` or are inside it. All paths are absolute. */
export const ignoredFoldersAt = (root: string, path: string): Array<string> => {
  const search = (folder: string, outer: IgnoreFiles): Array<string> => {
    if (folder.length > root.length && isIgnored(outer, folder)) return [folder]
    if (folder.length > path.length && isDependencyFolder(posix.basename(folder))) return []
    const files = withIgnoreFile(outer, folder)
    const towardsPath = posix.join(folder, posix.relative(folder, path).split("/")[0]!)
    return (folder.length < path.length ? [towardsPath] : foldersIn(folder)).flatMap((each) => search(each, files))
  }
  const top = repositoryAround(root) ?? root
  return search(top, ignoreFilesOf(top))
}
