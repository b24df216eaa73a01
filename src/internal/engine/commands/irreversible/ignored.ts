// Finds what git ignores by reading the ignore files, which costs less than running git.
import ignore, { type Ignore } from "ignore"
import { posix } from "node:path"
import { isDependencyFolder } from "../../../core/disposable.js"
import { readBytes, unlessUnreadable } from "../../runtime/files.js"
import { foldersIn } from "../disk.js"
import { unknown } from "../program.js"
import { topAround, sharedFolderOf } from "../worktrees.js"

/** The ignore files that apply in a folder, the nearest first. */
export type IgnoreFiles = ReadonlyArray<{ readonly folder: string; readonly patterns: Ignore }>

export const ignoring = (patterns: string): Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns)

export const ignoreTextAt = (file: string): string | undefined => unlessUnreadable(() => readBytes(file).toString())

export const withIgnoreFile = (
  outer: IgnoreFiles,
  folder: string,
  text: string | undefined = ignoreTextAt(`${folder}/.gitignore`)
): IgnoreFiles => (text ? [{ folder, patterns: ignoring(text) }, ...outer] : outer)

/** The ignore files that apply in a whole worktree, before its own `.gitignore`. */
export const ignoreFilesOf = (top: string): IgnoreFiles =>
  withIgnoreFile([], top, ignoreTextAt(`${sharedFolderOf(top)}/info/exclude`) ?? "")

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

/**
 * Whether the ignore files of the repository at `top` exclude a file in it. `edited` gives the text of a folder's
 * `.gitignore` in place of the disk's. All paths are absolute.
 */
export const isIgnoredFile = (top: string, file: string, edited?: ReadonlyMap<string, string>): boolean => {
  const names = posix.relative(top, file).split("/")
  let [files, folder] = [ignoreFilesOf(top), top]
  return names.some((name, depth) => {
    files = withIgnoreFile(files, folder, edited?.get(folder))
    folder = posix.join(folder, name)
    return ignoresPath(files, depth < names.length - 1 ? `${folder}/` : folder)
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
  const top = topAround(root) ?? root
  return search(top, ignoreFilesOf(top))
}
