// What differs from the checkpoint now, and the edits that stand for it.
import { existsSync } from "node:fs"
import { configNames } from "../../engine/config/configFile.js"
import { walkOf } from "./checkpoint.js"
import { committedEdits } from "./commits.js"
import { type Coverage, coverageOf } from "./coverage.js"
import { type Area, compareTrees, type Difference, isGitSettings, shownPath } from "./differences.js"
import { isAtOrBelow, isMissing, isPauseDue, Obstacle, onDisk, pause, readablePath, readPlainFile } from "./disk.js"
import { type Edit, editBetween, judgedText, textKey } from "./edit.js"
import { hooksPathEdits, withoutHooksPath } from "./hooks.js"
import type { Open } from "./journal.js"
import { withMoves } from "./moves.js"
import type { Notice } from "./notices.js"
import { readRefs, type Refs } from "./refs.js"
import type { RepositoryPlace } from "./repositories.js"
import { loadedConfig } from "./rules.js"
import { scanTree } from "./scan.js"
import { type Entry, isUnread, savedBytes } from "./tree.js"
import { type FileText, isTrusted, stepsAround, writesMade } from "./writes.js"

export interface Observed {
  readonly coverage: Coverage
  readonly differences: ReadonlyArray<Difference>
  /** What came or went and was never saved: ignored folders, and git folders. */
  readonly uncovered: ReadonlyArray<Difference>
  readonly refs: ReadonlyArray<readonly [RepositoryPlace, before: Refs, after: Refs]>
  /** Why git could not be asked. The files can be put back all the same. */
  readonly gitFailure: Error | undefined
}

export const observe = async (open: Open): Promise<Observed> => {
  const coverage = coverageOf(loadedConfig(open.rules), open.extent.named)
  const refs: Array<Observed["refs"][number]> = []
  const readAllRefs = async (): Promise<undefined> => {
    for (const [place, before] of open.repositories) {
      if (existsSync(place.gitFolder)) refs.push([place, before, await readRefs(place)])
    }
    return undefined
  }
  // Git answers while the tree is walked.
  const asked = readAllRefs().catch((error: Error) => error)
  let differences: Array<Difference> = []
  let uncovered: Array<Difference> = []
  for (const [area, before] of open.trees) {
    if (area.role === "gitState" && !existsSync(onDisk(area.folder))) continue
    const after = await scanTree(walkOf(area, open, coverage, open.pack), before)
    if (after?.state === "unreadable") {
      differences.push({ area, path: "", before, after })
      continue
    }
    const found = await compareTrees(area, [before, after], coverage)
    differences = differences.concat(found.differences)
    uncovered = uncovered.concat(found.uncovered)
  }
  for (const { area, path, after } of uncovered) {
    if (after?.kind !== "exempt") continue
    differences.push(
      ...(await hooksOfNew(open, { role: "hooks", folder: `${area.folder}/${path}`, shownAs: path }, coverage))
    )
  }
  return { coverage, differences, uncovered, refs, gitFailure: await asked }
}

/** The hooks in a git folder that the action made. What every `git init` puts there is no change. */
const hooksOfNew = async (open: Open, area: Area, coverage: Coverage): Promise<Array<Difference>> => {
  const after = await scanTree(walkOf(area, open, coverage, open.pack), undefined)
  const found: Array<Difference> = []
  for (const difference of (await compareTrees(area, [undefined, after], coverage)).differences) {
    const settings = isGitSettings(difference) ? ((await textAfter(difference)) ?? "") : ""
    const isHook =
      /^hooks(\/|$)/.test(difference.path) && isLeaf(difference.after) && !difference.path.endsWith(".sample")
    if (isHook || withoutHooksPath(settings) !== settings) found.push(difference)
  }
  return found
}

/** The action has taken away the right to read it, so nobody can tell what it did there. */
export const isConcealed = ({ before, after }: Difference): boolean =>
  after?.state === "unreadable" && before?.state !== "unreadable"

const isLeaf = (entry: Entry | undefined): entry is Entry => entry !== undefined && entry.kind !== "folder"

export const textBefore = ({ pack }: Open, { before }: Difference): string | undefined => {
  if (!isLeaf(before)) return undefined
  return before.kind === "file" && !isUnread(before)
    ? judgedText(savedBytes(pack, before))
    : readablePath(before.content)
}

export const textAfter = async ({ area, path, after }: Difference): Promise<string | undefined> => {
  if (!isLeaf(after)) return undefined
  if ((after.kind !== "file" && after.kind !== "exempt") || isUnread(after)) return readablePath(after.content)
  try {
    return judgedText(await readPlainFile(`${area.folder}/${path}`, after.size))
  } catch (error) {
    // It has gone since the scan, and is judged by its path.
    if (isMissing(error)) return ""
    throw error
  }
}

/** Rules are written for files, so a folder is judged only where every change is forbidden. */
const folderEdit = (difference: Difference, coverage: Coverage): Array<Edit> => {
  const { before, after } = difference
  const path = shownPath(difference)
  const speaksForItself = (before !== undefined && after !== undefined) || (before ?? after)!.children?.size === 0
  const guarded = [path, `${path}/`].find(coverage.isGuarded)
  if (!speaksForItself || guarded === undefined) return []
  return [editBetween(readablePath(guarded), before && "", after && "")]
}

export const noticesOf = (open: Open, difference: Pick<Difference, "area" | "path">): ReadonlyArray<Notice> =>
  open.notices().get(readablePath(shownPath(difference))) ?? []

/** The writes to a file that were made beside the action, and judged there. */
export const trustedWrites = (open: Open, difference: Difference, now: FileText): Array<Notice> =>
  writesMade(noticesOf(open, difference), now).filter((write) => isTrusted(open.plan.id, write))

/** The edits that take a path from the checkpoint to `post`, but for what `writes` did. */
export const editsBetween = async (
  open: Open,
  difference: Difference,
  post: FileText,
  writes: ReadonlyArray<Notice>,
  coverage: Coverage
): Promise<Array<Edit>> => {
  const { area, before, after } = difference
  const path = readablePath(shownPath(difference))
  const identity = after ? `${after.kind}${after.mode}${isUnread(after) ? after.ctime : after.content}` : ""
  if (area.role === "gitState" && !isGitSettings(difference)) return []
  if (!isLeaf(before) && !isLeaf(after)) return folderEdit(difference, coverage).map((edit) => ({ ...edit, identity }))

  const pre = textBefore(open, difference)
  const edits = writes.length === 0 ? [editBetween(path, pre, post)] : stepsAround(path, pre, post, writes)
  if (isGitSettings(difference)) {
    // Many ordinary git commands write there, so the file itself is judged only if it is guarded.
    const own = coverage.isGuarded(shownPath(difference)) ? edits : []
    return [...own, ...(await hooksPathEdits(open, area, [pre, post], coverage))]
  }
  const aliased = open.aliases.flatMap(([link, target]) => {
    if (area.role !== "root" || !isAtOrBelow(difference.path, target)) return []
    return edits.map((edit) => ({ ...edit, path: readablePath(link + difference.path.slice(target.length)) }))
  })
  // A second config stops the first from loading, so it counts as a change to that one.
  const config = loadedConfig(open.rules)?.name
  const isSecondConfig = config !== undefined && path !== config && configNames.includes(path) && pre === undefined
  const disabled = isSecondConfig ? open.rules.files.get(config)!.toString() : undefined
  const all = [...edits, ...aliased, ...(isSecondConfig ? [editBetween(config, disabled, disabled)] : [])]
  return all.map((edit) => ({ ...edit, identity }))
}

async function* editsOnDisk(open: Open, { coverage, differences }: Observed): AsyncGenerator<Edit> {
  for (const difference of differences) {
    if (isPauseDue()) await pause()
    if (isConcealed(difference)) {
      throw new Obstacle("Spawn", `${readablePath(shownPath(difference)) || "the root"} can no longer be read`)
    }
    const post =
      difference.area.role === "gitState" && !isGitSettings(difference) ? undefined : await textAfter(difference)
    yield* await editsBetween(open, difference, post, trustedWrites(open, difference, post), coverage)
  }
}

/** The texts are read as they are asked for, so that a large change need not fit in memory. */
export async function* editsFor(open: Open, observed: Observed): AsyncGenerator<Edit> {
  if (observed.gitFailure !== undefined) throw observed.gitFailure
  const seen = new Set<string>()
  for await (const edit of withMoves(open, editsOnDisk(open, observed))) {
    seen.add(textKey(edit))
    yield edit
  }
  for (const [place, before, after] of observed.refs) {
    const committed = committedEdits(place, [before, after], open.plan.root, open.plan.maxFileBytes)
    for await (const edit of withMoves(open, committed)) {
      if (isPauseDue()) await pause()
      if (!seen.has(textKey(edit))) yield edit
    }
  }
}
