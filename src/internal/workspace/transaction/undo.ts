// Puts a root back to its checkpoint, but for the guarded writes that landed meanwhile.
import { chmodSync } from "node:fs"
import { joined, onDisk } from "./disk.js"
import { markUndoing, type Open } from "./journal.js"
import { type Replaced, replaceKeeping } from "./kept.js"
import { returnFolders } from "./movedFolders.js"
import { isConcealed, observe, type Observed } from "./observe.js"
import { mendIndex, movesBack } from "./refs.js"
import { labelOf, type Step } from "./rewrite.js"
import { isOvertaken, planUndo, type Spared } from "./targets.js"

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

const retry = "Run `pdks-effect recover --undo` once that is mended, or `pdks-effect recover --keep`."

const undoOnce = async (open: Open, seen: Observed | undefined, spared: Spared, isLast: boolean) => {
  const visible = await revealed(open, seen ?? (await observe(open)))
  const returned = returnFolders(visible, () => markUndoing(open))
  const { differences, refs, uncovered, gitFailure } = returned.length === 0 ? visible : await observe(open)
  const planned = open.notices()
  const { targets, left, entangled } = await planUndo(open, differences, spared)
  const moves = refs.flatMap(([place, before, after]) => movesBack(place, before, after))
  const overtaken = new Set<string>()
  const isSpared = (step: Step): boolean => {
    if (isOvertaken(open, planned, step)) overtaken.add(labelOf(step))
    return overtaken.has(labelOf(step))
  }
  const hooks = { onStart: () => markUndoing(open), isSpared }
  const hasWork = targets.length + moves.length + returned.length > 0
  const replaced = hasWork
    ? await replaceKeeping({ ...open.plan, home: open.home }, { targets, moves, returned, pack: open.pack }, hooks)
    : undefined

  const hasIndex = targets.some(({ area, path }) => area.role === "gitState" && path === "index")
  if (hasIndex)
    for (const [place, before] of refs)
      replaced!.remarks.push(...(await mendIndex(place, before).catch((error: Error) => [error.message])))

  const failures = [
    ...(replaced?.failures ?? []),
    ...[...overtaken].map((label) => `${label} (it was being written)`),
    ...(gitFailure ? [gitFailure.message] : [])
  ]
  if (failures.length === 0) open.settle()
  const mayGoOn = overtaken.size > 0 || (gitFailure !== undefined && replaced !== undefined)
  const clauses = replaced ? clausesFor(replaced) : []
  if (returned.length > 0) clauses.push(`moved back ${someOf(returned.map(labelOf))}`)
  const sentences = [
    replaced &&
      `What the undo displaced is kept; a person can bring it back with \`pdks-effect recover --restore ${replaced.keptId}\`.`,
    left.length > 0 && `Left in place, as changes judged by themselves: ${someOf(left)}.`,
    entangled.length > 0 && `A guarded write rested on the refused change, and went with it: ${someOf(entangled)}.`,
    uncovered.length > 0 && `Not covered, and left as the action left them: ${someOf(uncovered.map(labelOf))}.`,
    replaced?.remarks.length && `Not undone exactly: ${someOf(replaced.remarks)}.`,
    failures.length > 0 && (isLast || !mayGoOn) && `Not undone: ${someOf(failures)}. ${retry}`,
    clauses.length > 0 && `Undone: ${clauses.join("; ")}.`
  ]
  return {
    sentences: sentences.filter((sentence) => typeof sentence === "string"),
    hasUndone: clauses.length > 0,
    isComplete: failures.length === 0,
    mayGoOn,
    keptId: replaced?.keptId
  }
}

const maxRounds = 3

/** The transaction is settled only if the undo is complete. It never throws. */
export const undo = async (open: Open, seen: Observed | undefined, spared: Spared = new Map()): Promise<Undone> => {
  const rounds: Array<Awaited<ReturnType<typeof undoOnce>>> = []
  const said = (): Array<string> => [...new Set(rounds.flatMap(({ sentences }) => sentences))]
  try {
    // Another round follows if a write got in the way, or if git can answer only now that its files are back.
    do
      rounds.push(await undoOnce(open, rounds.length === 0 ? seen : undefined, spared, rounds.length === maxRounds - 1))
    while (rounds.at(-1)!.mayGoOn && rounds.length < maxRounds)
  } catch (error) {
    const account = [...said(), `The changes were not undone: ${(error as Error).message}. ${retry}`].join("\n")
    return { account, isComplete: false, keptId: undefined }
  }
  const account = said().concat(rounds.some(({ hasUndone }) => hasUndone) ? [] : "Nothing was undone.")
  return { account: account.join("\n"), isComplete: rounds.at(-1)!.isComplete, keptId: rounds[0]!.keptId }
}
