// Which file the two names of a block stand for. A prefix that stayed on a path would take it out of a rule's scope.
import { existsSync } from "node:fs"
import { refusePatch, showLine } from "./refusal.js"

/** `a/` and `b/`, in either order, and those of `diff.mnemonicPrefix`. */
const knownPrefix = /^[abciow12]\//

const advice = "make the patch with git diff --src-prefix=a/ --dst-prefix=b/, or with diff -ruN a b"

export const withoutPrefix = (name: string, prefix: "a/" | "b/"): string =>
  name.startsWith(prefix) ? name.slice(prefix.length) : name

const refuseUnclear = (before: string, after: string): never =>
  refusePatch(`cannot tell the prefix from the path in ${showLine(before)} and ${showLine(after)}: ${advice}`)

/** `git diff --no-index` leaves the compared folders in its paths, even on `rename` lines, which have no prefix. */
export const ensureFromRepository = (header: string, paths: ReadonlyArray<string>): void => {
  const [first = "", last = first] = paths
  const leavesRoot = paths.some((path) => path.startsWith("../") || path.startsWith("/"))
  const keepsPrefixes = ["a/b/", "b/a/"].includes(first.slice(0, 2) + last.slice(0, 2))
  // A real move from a folder `a` to a folder `b` has a prefix before each.
  if (leavesRoot || (keepsPrefixes && !/^"?.\/[ab]\//.test(header))) refuseUnclear(first, last)
}

const folderOf = (name: string): string => name.slice(0, name.lastIndexOf("/") + 1)

export const underPrefix = (name: string, path: string): string =>
  `${showLine(name)} seems to be ${showLine(path)} under a prefix: ${advice}`

export const startsInRoot = (name: string, root: string): boolean =>
  !name.includes("/") || existsSync(`${root}/${name.split("/", 1)[0]}`)

/** A name that seems to have no prefix. Only the disk can show that its first folder is one after all. */
const asWritten = (name: string, root: string | undefined): string => {
  if (root === undefined || startsInRoot(name, root)) return name
  const segments = name.split("/", 64)
  const endings = segments.map((_, i) => segments.slice(i).join("/"))
  const path = endings.find((ending) => /^[^/]/.test(ending) && existsSync(`${root}/${ending}`))
  return path === undefined ? name : refusePatch(underPrefix(name, path))
}

interface BlockNames {
  /** `undefined` for a side that has none. At least one side has. */
  readonly before: string | undefined
  readonly after: string | undefined
  readonly isFromGit: boolean
}

/** The path to judge, or both paths where either could be the file that the patch changes. */
export const pathsNamed = ({ before, after, isFromGit }: BlockNames, root: string | undefined): Array<string> => {
  if (before === undefined || after === undefined) {
    const name = before ?? after!
    const path = withoutPrefix(name, before === undefined ? "b/" : "a/")
    return [path === name ? asWritten(name, root) : path]
  }
  // Under `--no-prefix`, `a` and `b` can be real folders.
  if (before === after) return /^[ab]\//.test(after) ? [after.slice(2), after] : [asWritten(after, root)]
  if (knownPrefix.test(before) && knownPrefix.test(after) && before.slice(2) === after.slice(2)) return [after.slice(2)]

  const [oldPath, newPath] = [withoutPrefix(before, "a/"), withoutPrefix(after, "b/")]
  if (oldPath === newPath) return [newPath]
  const hasUsualPrefixes = oldPath !== before && newPath !== after
  if (folderOf(oldPath) !== folderOf(newPath) || (isFromGit && !hasUsualPrefixes)) {
    return refuseUnclear(before, after)
  }
  // `x.orig` is a backup of `x`. Of any other two files, `patch` may change either.
  const paths = oldPath.startsWith(newPath) ? [newPath] : [oldPath, newPath]
  return hasUsualPrefixes ? paths : paths.map((path) => asWritten(path, root))
}
