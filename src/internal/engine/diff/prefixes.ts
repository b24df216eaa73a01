// Works out which file a block changes, by removing prefixes such as `a/` and `b/` from its two names. A prefix that
// stayed on a path would take the path out of a rule's scope.
import { existsSync } from "node:fs"
import { refusePatch, showLine } from "./refusal.js"

/** Matches `a/`, `b/`, and the prefixes that git uses under `diff.mnemonicPrefix`. */
const knownPrefix = /^[abciow12]\//

const advice = "make the patch with git diff --src-prefix=a/ --dst-prefix=b/, or with diff -ruN a b"

export const withoutPrefix = (name: string, prefix: "a/" | "b/"): string =>
  name.startsWith(prefix) ? name.slice(prefix.length) : name

const refuseUnclear = (before: string, after: string): never =>
  refusePatch(`cannot tell the prefix from the path in ${showLine(before)} and ${showLine(after)}: ${advice}`)

/**
 * Refuses a block from `git diff --no-index`. That command leaves the compared folders in every path, even on `rename`
 * lines, which otherwise have no prefix.
 */
export const ensureFromRepository = (header: string, paths: ReadonlyArray<string>): void => {
  const [first = "", last = first] = paths
  const leavesRoot = paths.some((path) => path.startsWith("../") || path.startsWith("/"))
  const keepsPrefixes = ["a/b/", "b/a/"].includes(first.slice(0, 2) + last.slice(0, 2))
  // If a file really moved from a folder `a` to a folder `b`, the header has a prefix before each of those folders.
  if (leavesRoot || (keepsPrefixes && !/^"?.\/[ab]\//.test(header))) refuseUnclear(first, last)
}

const folderOf = (name: string): string => name.slice(0, name.lastIndexOf("/") + 1)

export const underPrefix = (name: string, path: string): string =>
  `${showLine(name)} seems to be ${showLine(path)} under a prefix: ${advice}`

export const startsInRoot = (name: string, root: string): boolean =>
  !name.includes("/") || existsSync(`${root}/${name.split("/", 1)[0]}`)

/** Accepts a name that seems to have no prefix, unless the disk shows that its first folders are a prefix after all. */
const asWritten = (name: string, root: string | undefined): string => {
  if (root === undefined || startsInRoot(name, root)) return name
  const segments = name.split("/", 64)
  const endings = segments.map((_, i) => segments.slice(i).join("/"))
  const path = endings.find((ending) => /^[^/]/.test(ending) && existsSync(`${root}/${ending}`))
  return path === undefined ? name : refusePatch(underPrefix(name, path))
}

interface BlockNames {
  /** A side without a name is `undefined`. At least one side always has a name. */
  readonly before: string | undefined
  readonly after: string | undefined
  readonly isFromGit: boolean
}

/** Returns the path to judge. If the block could change either of two files, it returns both. */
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
