// Puts a root back to its checkpoint, but for the guarded writes that landed meanwhile.
import { chmodSync } from "node:fs"
import { type Difference, shownPath } from "./differences.js"
import { joined, onDisk, readablePath } from "./disk.js"
import { markUndoing, type Open } from "./journal.js"
import { type Replaced, replaceKeeping } from "./kept.js"
import type { Notices } from "./notices.js"
import { isBystanders, isConcealed, observe, type Observed, textAfter, textBefore } from "./observe.js"
import { movesBack } from "./refs.js"
import { labelOf, type Step, type Target } from "./rewrite.js"

export interface Undone {
  /** Whole sentences, for the end of a refusal. */
  readonly account: string
  readonly isComplete: boolean
  readonly keptId: string | undefined
}

const namesShown = 10

export const someOf = (names: ReadonlyArray<string>): string =>
  names.slice(0, namesShown).join(", ") + (names.length > namesShown ? ` and ${names.length - namesShown} more` : "")

/** What was replaced, as clauses such as `restored a, b`. */
export const clausesFor = ({ done, moved }: Replaced): Array<string> => {
  const isFolder = ({ found, wanted }: Step): boolean => (wanted ?? found)?.kind === "folder"
  const files = done
    .filter(({ area }) => area.role !== "gitState")
    .sort((a, b) => Number(isFolder(a)) - Number(isFolder(b)))
  const restored = [
    ...files.filter(({ wanted }) => wanted !== undefined).map(labelOf),
    ...(done.length > files.length ? ["git's index"] : []),
    ...new Set(moved.map(({ ref }) => ref.replace(/^refs\/heads\//, "the branch ").replace("refs/stash", "the stash")))
  ]
  const removed = files.filter(({ wanted }) => wanted === undefined).map(labelOf)
  return [
    ...(restored.length > 0 ? [`restored ${someOf(restored)}`] : []),
    ...(removed.length > 0 ? [`removed ${someOf(removed)}`] : [])
  ]
}

/** Gives the owner back the right to read, so that what the action did there can be seen and kept. */
const revealed = async (open: Open, observed: Observed): Promise<Observed> => {
  const opened = observed.differences.filter(isConcealed).filter(({ area, path, after }) => {
    const rights = after!.kind === "folder" ? 0o700 : 0o600
    try {
      chmodSync(onDisk(joined(area.folder, path)), after!.mode | rights)
      return (after!.mode & rights) !== rights
    } catch {
      // It is another user's, and is reported when it cannot be put back.
      return false
    }
  })
  return opened.length === 0 ? observed : revealed(open, await observe(open))
}

/** Where a path goes back to: the last guarded write if there was one, and otherwise the checkpoint. */
const targetFor = async (open: Open, difference: Difference, notices: Notices): Promise<Target | undefined> => {
  const { area, path, before, after } = difference
  const write = notices.get(readablePath(shownPath(difference)))?.findLast((notice) => isBystanders(open, notice))
  if (write === undefined || area.role === "gitState") return { area, path, wanted: before }
  if (write.post === (await textAfter(difference))) return undefined
  if (write.post === undefined) return { area, path }
  const model = [before, after].find((entry) => entry?.kind === "file")
  // A notice does not hold the bytes of a binary file.
  if (model === undefined || (write.post === "" && textBefore(open, difference) === ""))
    return { area, path, wanted: before }
  return { area, path, wanted: { ...model, state: "settled" }, bytes: Buffer.from(write.post) }
}

/** Whether a guarded write started from what the action had made of the file, and so carries that change along. */
const isBuiltUpon = (open: Open, difference: Difference, notices: Notices): boolean => {
  const first = notices.get(readablePath(shownPath(difference)))?.find((notice) => isBystanders(open, notice))
  return first?.kind === "modify" && first.pre !== textBefore(open, difference)
}

const retry = "Run `pdks-effect recover --undo` once that is mended, or `pdks-effect recover --keep`."

/** Leaves the paths in `spared` alone. The transaction is settled only if the undo is complete. It never throws. */
export const undo = async (
  open: Open,
  seen: Observed | undefined,
  spared: ReadonlySet<string> = new Set()
): Promise<Undone> => {
  try {
    const { differences, refs, uncovered, gitFailure } = await revealed(open, seen ?? (await observe(open)))
    const notices = open.notices()
    const targets: Array<Target> = []
    const left: Array<string> = []
    for (const difference of differences) {
      const target = spared.has(shownPath(difference)) ? undefined : await targetFor(open, difference, notices)
      if (target === undefined) left.push(labelOf(difference))
      else targets.push(target)
    }
    const mixed = differences.filter((difference) => isBuiltUpon(open, difference, notices)).map(labelOf)
    const moves = refs.flatMap(([place, before, after]) => movesBack(place, before, after))
    const isSpared = (step: Step): boolean => {
      const path = readablePath(shownPath(step))
      return open.notices().get(path)?.length !== notices.get(path)?.length
    }
    const hooks = { onStart: () => markUndoing(open), isSpared }
    const hasWork = targets.length + moves.length > 0
    const replaced = hasWork
      ? await replaceKeeping({ ...open.plan, home: open.home }, { targets, moves, pack: open.pack }, hooks)
      : undefined

    const failures = (replaced?.failures ?? []).concat(gitFailure?.message ?? [])
    if (failures.length === 0) open.settle()
    const clauses = replaced ? clausesFor(replaced) : []
    const sentences = [
      replaced &&
        `What the undo displaced is kept; a person can bring it back with \`pdks-effect recover --restore ${replaced.keptId}\`.`,
      left.length > 0 && `Left in place, as changes judged by themselves: ${someOf(left)}.`,
      mixed.length > 0 && `A guarded write built on the action's change, which may remain in: ${someOf(mixed)}.`,
      uncovered.length > 0 && `Not covered, and left as the action left them: ${someOf(uncovered.map(readablePath))}.`,
      replaced?.remarks.length && `Not undone exactly: ${someOf(replaced.remarks)}.`,
      failures.length > 0 && `Not undone: ${someOf(failures)}. ${retry}`,
      clauses.length > 0 ? `Undone: ${clauses.join("; ")}.` : "Nothing was undone."
    ]
    return {
      account: sentences.filter(Boolean).join("\n"),
      isComplete: failures.length === 0,
      keptId: replaced?.keptId
    }
  } catch (error) {
    return {
      account: `The changes were not undone: ${(error as Error).message}. ${retry}`,
      isComplete: false,
      keptId: undefined
    }
  }
}
