// Says in words what was changed or put back.
import { keyOfSetting } from "../git/state/changes.js"
import { fromLatin1 } from "../git/run.js"
import { labelOf, type Located } from "../snapshot/compare.js"
import { isLeaf } from "../snapshot/tree.js"
import type { Changes, FileChange, GitChange } from "../store/format.js"
import { locatedIn } from "./restore.js"

const namesShown = 10

export const someOf = (names: ReadonlyArray<string>): string =>
  names.slice(0, namesShown).join(", ") + (names.length > namesShown ? ` and ${names.length - namesShown} more` : "")

export const labelOfFile = (change: FileChange): string => labelOf(locatedIn("/", change))

/** Picks the changes to show. Folders are shown only if no file changed. */
export const shownFiles = (files: ReadonlyArray<FileChange>): Array<FileChange> => {
  const visible = files.filter(({ area }) => area?.role !== "gitState")
  const leaves = visible.filter(({ from, to }) => isLeaf(from) || isLeaf(to))
  return leaves.length > 0 ? leaves : visible
}

export const labelOfGit = (change: GitChange): string => {
  const { kind, name } = change
  if (kind === "ref") {
    const label = fromLatin1(name).replace("refs/heads/", "the branch ").replace("refs/tags/", "the tag ")
    return label.startsWith("the ") ? label : "git's unfinished operation"
  }
  if (kind === "setting") return `git's setting ${fromLatin1(keyOfSetting(change)).replace(/\/\/[^/@]*@/, "//")}`
  return { head: "HEAD", index: "git's index", stash: "the stash", worktree: `the worktree ${name}` }[kind]
}

/** Everything that these changes touch. */
export const labelsOf = ({ files, git }: Changes): Array<string> => [
  ...shownFiles(files).map(labelOfFile),
  // Git leaves `AUTO_MERGE` behind after an operation has finished too.
  ...new Set(git.filter(({ name }) => name !== "AUTO_MERGE").map(labelOfGit))
]

const clausesOf = (namesByVerb: Record<string, ReadonlyArray<string>>): string =>
  Object.entries(namesByVerb)
    .flatMap(([verb, names]) => (names.length > 0 ? `${verb} ${someOf(names)}` : []))
    .join("; ")

/** What some changes do, as in `created a; changed b, the stash; deleted c`. */
export const changesText = ({ files, git }: Changes): string => {
  const shown = shownFiles(files)
  const created = labelsOf({ files: shown.filter(({ from }) => !from), git: [] })
  const changed = labelsOf({ files: shown.filter(({ from, to }) => from && to), git })
  return clausesOf({ created, changed, deleted: labelsOf({ files: shown.filter(({ to }) => !to), git: [] }) })
}

export interface PartsOfUndo {
  readonly restored: ReadonlyArray<string>
  readonly removed: ReadonlyArray<string>
}

export const partsOfUndo = ({ files, git }: Changes): PartsOfUndo => {
  const isRemoval = ({ kind, to }: GitChange): boolean => to === "" && kind !== "index" && kind !== "stash"
  const shown = shownFiles(files)
  return {
    restored: labelsOf({ files: shown.filter(({ to }) => to), git: git.filter((change) => !isRemoval(change)) }),
    removed: labelsOf({ files: shown.filter(({ to }) => !to), git: git.filter(isRemoval) })
  }
}

/** What an undo did, as in `restored a, b; removed c`. It is empty if the undo did nothing. */
export const undoneText = ({ restored, removed }: PartsOfUndo): string => clausesOf({ restored, removed })

export const discardedNote = (discarded: ReadonlyArray<Located>, id: string): string =>
  `This step discarded uncommitted work in ${someOf(discarded.map(labelOf))}. To bring it back, run \`pdks-effect undo ${id}\`.`
