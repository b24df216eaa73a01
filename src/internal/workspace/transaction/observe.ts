// What differs from the checkpoint now, and the edits that stand for it.
import { existsSync } from "node:fs"
import { configNames } from "../../engine/config/configFile.js"
import { walkOf } from "./checkpoint.js"
import { committedEdits } from "./commits.js"
import { type Coverage, coverageOf } from "./coverage.js"
import { compareTrees, type Difference, shownPath } from "./differences.js"
import { isAtOrBelow, isMissing, isPauseDue, Obstacle, onDisk, pause, readablePath, readPlainFile } from "./disk.js"
import { type Edit, editBetween, judgedText, textKey } from "./edit.js"
import type { Open } from "./journal.js"
import type { Notice } from "./notices.js"
import { readRefs, type Refs } from "./refs.js"
import type { RepositoryPlace } from "./repositories.js"
import { loadedConfig } from "./rules.js"
import { scanTree } from "./scan.js"
import { type Entry, isUnread, savedBytes } from "./tree.js"

export interface Observed {
  readonly coverage: Coverage
  readonly differences: ReadonlyArray<Difference>
  /** What came or went and was never saved: ignored folders, and git folders. */
  readonly uncovered: ReadonlyArray<string>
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
  let [differences, uncovered]: [Array<Difference>, Array<string>] = [[], []]
  for (const [area, before] of open.trees) {
    if (area.role === "gitState" && !existsSync(onDisk(area.folder))) {
      uncovered.push(area.shownAs)
      continue
    }
    const after = await scanTree(walkOf(area, open, coverage, open.pack), before)
    if (after?.state === "unreadable") {
      differences.push({ area, path: "", before, after })
      continue
    }
    const found = await compareTrees(area, [before, after], coverage)
    differences = differences.concat(found.differences)
    uncovered = uncovered.concat(found.ignored)
  }
  return { coverage, differences, uncovered, refs, gitFailure: await asked }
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

/** A write that was checked, during this transaction, by something other than its action. */
export const isBystanders = (open: Open, { isEarly, within }: Notice): boolean =>
  !isEarly && !within.includes(open.plan.id)

/** The steps from `pre` to `post` that no bystander's write explains. */
const stepsAround = (
  path: string,
  pre: string | undefined,
  post: string | undefined,
  writes: ReadonlyArray<Notice>
) => {
  const steps: Array<Edit> = []
  let text = pre
  for (const write of writes) {
    const found = write.kind === "create" ? undefined : (write.pre ?? text)
    // A write that starts from the checkpoint's text shows that those before it never landed.
    if (found !== text && found !== pre) steps.push(editBetween(path, text, found))
    text = write.post
  }
  return text === post ? steps : [...steps, editBetween(path, text, post)]
}

const editsOf = async (open: Open, difference: Difference, coverage: Coverage): Promise<Array<Edit>> => {
  const { area, before, after } = difference
  const path = readablePath(shownPath(difference))
  if (isConcealed(difference)) throw new Obstacle("Spawn", `${path || "the root"} can no longer be read`)
  if (area.role === "gitState") return []
  const identity = after ? `${after.kind}${after.mode}${isUnread(after) ? after.ctime : after.content}` : ""
  if (!isLeaf(before) && !isLeaf(after)) return folderEdit(difference, coverage).map((edit) => ({ ...edit, identity }))

  const [pre, post] = [textBefore(open, difference), await textAfter(difference)]
  const writes = (open.notices().get(path) ?? []).filter((notice) => isBystanders(open, notice))
  const edits = writes.length === 0 ? [editBetween(path, pre, post)] : stepsAround(path, pre, post, writes)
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

/** The texts are read as they are asked for, so that a large change need not fit in memory. */
export async function* editsFor(
  open: Open,
  { coverage, differences, refs, gitFailure }: Observed
): AsyncGenerator<Edit> {
  if (gitFailure !== undefined) throw gitFailure
  const seen = new Set<string>()
  for (const difference of differences) {
    if (isPauseDue()) await pause()
    for (const edit of await editsOf(open, difference, coverage)) {
      seen.add(textKey(edit))
      yield edit
    }
  }
  for (const [place, before, after] of refs) {
    for await (const edit of committedEdits(place, [before, after], open.plan.root, open.plan.maxFileBytes)) {
      if (isPauseDue()) await pause()
      if (!seen.has(textKey(edit))) yield edit
    }
  }
}
