import { type Coverage, isPackageFolder, packagesFolderOf } from "./coverage.js"
import { isPauseDue, joined, pause } from "./disk.js"
import { type Entry, holdsTheSame } from "./tree.js"

/** A folder that a checkpoint covers: the root, or a part of a git folder, which may lie outside the root. */
export interface Area {
  readonly role: "root" | "hooks" | "gitState"
  readonly folder: string
  /** What stands before its paths when they are judged. */
  readonly shownAs: string
}

export interface Difference {
  readonly area: Area
  readonly path: string
  readonly before: Entry | undefined
  readonly after: Entry | undefined
}

export const shownPath = ({ area, path }: Pick<Difference, "area" | "path">): string => joined(area.shownAs, path)

export const isGitSettings = ({ area, path }: Difference): boolean =>
  area.role !== "root" && (path === "config" || path === "config.worktree")

/** It may have been moved, or have changed inside. */
export const isSameFolder = (a: Entry | undefined, b: Entry | undefined): boolean =>
  a !== undefined && b !== undefined && a.inode === b.inode && a.size === b.size

/** An ignored folder is only searched for guarded files. Whether it is there is no change. */
const unlessPartial = (entry: Entry | undefined): Entry | undefined => (entry?.isPartial ? undefined : entry)

/** Every folder comes before what it holds. `uncovered` lists the ignored folders and git folders that came or went. */
export const compareTrees = async (
  area: Area,
  trees: readonly [before: Entry | undefined, after: Entry | undefined],
  coverage: Coverage
): Promise<{ readonly differences: Array<Difference>; readonly uncovered: Array<Difference> }> => {
  const differences: Array<Difference> = []
  const uncovered: Array<Difference> = []

  // Installing a package is no change to a guarded path that it happens to bring, such as a `migrations` of its own.
  const isMeant = (path: string): boolean => coverage.singlesOut(path, packagesFolderOf(path)!)

  const compareChildren = async (folder: string, a: Entry | undefined, b: Entry | undefined, isInstall: boolean) => {
    const isInIgnored = a?.isPartial === true || b?.isPartial === true
    for (const name of new Set([...(a?.children?.keys() ?? []), ...(b?.children?.keys() ?? [])])) {
      if (isPauseDue()) await pause()
      const [before, after] = [a?.children?.get(name), b?.children?.get(name)]
      if (before === after) continue
      const path = joined(folder, name)
      // A lock that appears beside a guarded file does not make it a replay log.
      const hidesGuarded = before?.kind === "file" && after?.kind === "exempt" && coverage.isGuarded(path)
      const isGitFolder = name === ".git" && (before ?? after)!.kind === "exempt"
      if (isGitFolder && !(before && after)) uncovered.push({ area, path, before, after })
      if (!hidesGuarded && (before?.kind === "exempt" || after?.kind === "exempt")) continue

      const isPartial = before?.isPartial === true || after?.isPartial === true
      const installs =
        isInstall || ((isPartial || isInIgnored) && isPackageFolder(path) && !isSameFolder(before, after))
      if (isPartial && !isInIgnored && (before === undefined || after === undefined))
        uncovered.push({ area, path, before, after })
      const [from, to] = [unlessPartial(before), unlessPartial(after)]
      const isHidden = after?.state === "unreadable" && before?.state !== "unreadable" && before !== undefined
      if (isHidden && isPartial) {
        if (before.children?.size) differences.push({ area, path, before, after })
      } else if (isHidden || !holdsTheSame(from, to)) {
        const isInstalled = installs && (isInstall || isInIgnored) && !isMeant(path)
        if (!isInstalled) differences.push({ area, path, before: from, after: to })
      }
      // Nothing is known of what an unreadable folder holds, so nothing in it was seen to come or go.
      const isBlind = [before, after].some((entry) => entry?.kind === "folder" && entry.children === undefined)
      if (!isBlind && (before?.children || after?.children)) await compareChildren(path, before, after, installs)
    }
  }

  const [before, after] = trees
  if (area.role === "root" && before && after && before.mode !== after.mode)
    differences.push({ area, path: "", before, after })
  if (before !== after) await compareChildren("", before, after, false)
  return { differences, uncovered }
}
