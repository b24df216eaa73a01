// Finds what git ignores by reading the ignore files, which costs less than running git.
import ignore, { type Ignore } from "ignore"
import { existsSync } from "node:fs"
import { posix } from "node:path"
import { isDependencyFolder } from "../../../core/disposable.js"
import { readBytes, unlessUnreadable } from "../../runtime/files.js"
import { foldersIn } from "../disk.js"
import { unknown } from "../program.js"

/** The ignore files that apply in a folder, the nearest first. */
type IgnoreFiles = ReadonlyArray<{ readonly folder: string; readonly patterns: Ignore }>

export const ignoring = (patterns: string): Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns)

const withFile = (outer: IgnoreFiles, folder: string, name: string): IgnoreFiles => {
  const text = unlessUnreadable(() => readBytes(`${folder}/${name}`).toString())
  return text === undefined ? outer : [{ folder, patterns: ignoring(text) }, ...outer]
}

/** A made-up file inside the folder is tested too, so that the pattern `data/*` counts the same as `data/`. */
const isIgnored = (files: IgnoreFiles, path: string): boolean =>
  files
    .flatMap(({ folder, patterns }) =>
      ["", unknown].map((name) => patterns.test(`${posix.relative(folder, path)}/${name}`))
    )
    .find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false

export const repositoryAround = (folder: string): string | undefined =>
  existsSync(`${folder}/.git`) ? folder : folder === "/" ? undefined : repositoryAround(posix.dirname(folder))

/** Whether the ignore files of the repository at `top` exclude a file in it. Both paths are absolute. */
export const isIgnoredFile = (top: string, file: string): boolean => {
  const names = posix.relative(top, file).split("/")
  let [files, folder] = [withFile([], top, ".git/info/exclude"), top]
  return names.some((name, depth) => {
    files = withFile(files, folder, ".gitignore")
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
    const files = withFile(outer, folder, ".gitignore")
    const towardsPath = posix.join(folder, posix.relative(folder, path).split("/")[0]!)
    return (folder.length < path.length ? [towardsPath] : foldersIn(folder)).flatMap((each) => search(each, files))
  }
  const top = repositoryAround(root) ?? root
  return search(top, withFile([], top, ".git/info/exclude"))
}
