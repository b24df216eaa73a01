// What other steps did while this one was open. Their changes are not this step's to judge again or to undo.
import { diffArrays } from "diff"
import { isBinary } from "../../../core/text.js"
import { reversed } from "../../git/state/changes.js"
import type { Content, Difference } from "../../snapshot/compare.js"
import { readablePath } from "../../snapshot/paths.js"
import { isLeaf, isSameVersion } from "../../snapshot/tree.js"
import { shortId } from "../../steps/plan.js"
import { keptOf, keyOfFile } from "../../steps/record.js"
import { recordedContent } from "../../steps/restore.js"
import { configFilesOf } from "../../steps/rules.js"
import { readOpenWrite } from "../../steps/write.js"
import type { GitChange, StepRecord } from "../../store/format.js"
import { recordsSince } from "../../store/history.js"
import { listOpen } from "../../store/openSteps.js"
import { shortHash } from "../../store/pack.js"
import type { Step } from "../step.js"

/**
 * A difference, adjusted for other steps. `before` includes their changes that were already judged. `floor` is the
 * version that an undo restores, which keeps their work.
 */
export interface Overlapped extends Difference {
  readonly floor: Content | undefined
  /** A guarded write changed lines that this step had written, so the two cannot be told apart. */
  readonly isEntangled: boolean
}

const linesOf = (content: Content | undefined): Array<string> | undefined => {
  const bytes = content?.bytes()
  return bytes && !isBinary(bytes) ? (bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? []) : undefined
}

/** Past this many changed lines, no merge is tried. */
const maxEditLength = 2000

/** For each line of `base`: whether `other` keeps it, and the lines that `other` adds in front of it. */
const alignedWith = (base: Array<string>, other: Array<string>) => {
  const [kept, added] = [new Set<number>(), new Map<number, Array<string>>()]
  const parts = diffArrays(base, other, { maxEditLength })
  let index = 0
  for (const part of parts ?? []) {
    if (part.added) added.set(index, part.value)
    else for (const end = index + part.count; index < end; index++) if (!part.removed) kept.add(index)
  }
  return parts && { kept, added }
}

/** Applies the edit from `from` to `to` to `start`. Returns `undefined` if it touches a line that `start` lacks. */
const madeOn = (
  start: Content | undefined,
  from: Content | undefined,
  to: Content | undefined
): Content | undefined => {
  const [startLines, base, written] = [linesOf(start), linesOf(from), linesOf(to)]
  const [undone, write] = [startLines, written].map((lines) => base && lines && alignedWith(base, lines))
  if (!base || !undone || !write || base.some((_, index) => !undone.kept.has(index) && !write.kept.has(index)))
    return undefined
  const lines = [...base, ""].flatMap((line, index) => [
    ...(undone.added.get(index) ?? []),
    ...(write.added.get(index) ?? []),
    ...(undone.kept.has(index) && write.kept.has(index) ? [line] : [])
  ])
  const text = lines
    .map((line, index) => (line.endsWith("\n") || index === lines.length - 1 ? line : `${line}\n`))
    .join("")
  const bytes = Buffer.from(text, "latin1")
  return { ...start!, size: bytes.length, content: shortHash(bytes), offset: 0, bytes: () => bytes }
}

export interface Overlap {
  readonly differences: Array<Overlapped>
  /** What the other steps have done in git. */
  readonly git: Array<GitChange>
  /** The files that this step deleted and another then made anew, which must not make them the agent's own. */
  readonly recreated: Array<string>
}

export const withOverlap = ({ plan, home, stored, rules }: Step, differences: ReadonlyArray<Difference>): Overlap => {
  const hasChangedRules = differences.some(({ path }) => configFilesOf(rules).includes(readablePath(path)))
  const isOwn = ({ within }: StepRecord): boolean => within.includes(plan.id)
  // Whether another step's verdict can be trusted. It cannot if that step ran inside this one, if this step changed the
  // rules, or if this step is judged as one diff.
  const isJudged = (record: StepRecord): boolean =>
    record.isApproved === true || !(isOwn(record) || hasChangedRules || plan.changeSet)
  const stays = (record: StepRecord): boolean =>
    record.isCleared && (record.kind === "write" || !isOwn(record) || isJudged(record))

  // A write's record is looked for after its open file, so that one which ends in between is not missed.
  const underWay = listOpen(home).flatMap((file) => (file.kind === "write" && readOpenWrite(home, file)?.record) || [])
  const ended = recordsSince(home, stored.historyEnd).filter(({ id }) => id !== shortId(plan))
  const all = [...ended, ...underWay.filter(({ id }) => !ended.some((record) => record.id === id))]
  const records = all.filter(stays)
  const byPath = new Map<string, Array<{ record: StepRecord; from: Content | undefined; to: Content | undefined }>>()
  for (const record of records) {
    for (const change of keptOf(record).files) {
      const [from, to] = [change.from, change.to].map((version) => recordedContent(home, record, version))
      byPath.set(keyOfFile(change), [...(byPath.get(keyOfFile(change)) ?? []), { record, from, to }])
    }
  }

  // The checkpoint may include another step's forbidden change, which that step then undid. The undo is not this step's
  // change.
  const refused = all.filter(({ undone }) => undone.files.length + undone.git.length > 0)
  const undoneByPath = new Map(
    refused.flatMap((record) => record.undone.files.map((change) => [keyOfFile(change), { record, change }] as const))
  )
  const startOf = (difference: Difference): Content | undefined => {
    const { record, change } = undoneByPath.get(keyOfFile(difference)) ?? {}
    return change && isSameVersion(change.from, difference.before)
      ? recordedContent(home, record!, change.to)
      : difference.before
  }

  const overlapped = differences.map((difference): Overlapped => {
    let before = startOf(difference)
    let [floor, isEntangled] = [before, false]
    for (const { record, from, to: recorded } of byPath.get(keyOfFile(difference)) ?? []) {
      const isUnderWay = !ended.includes(record)
      if (isUnderWay && recorded?.content !== difference.after?.content) continue
      const to = isUnderWay ? difference.after : recorded
      const follows = (start: Content | undefined): boolean => isSameVersion(start, from) || isSameVersion(start, to)
      if (isJudged(record)) before = follows(before) ? to : (madeOn(before, from, to) ?? before)
      const merged = follows(floor) ? undefined : madeOn(floor, from, to)
      isEntangled ||= !follows(floor) && merged === undefined
      floor = merged ?? to
    }
    return { ...difference, before, floor, isEntangled }
  })
  const firstChanges = new Map(
    all
      .flatMap((record) => keptOf(record).files)
      .reverse()
      .map((change) => [keyOfFile(change), change])
  )
  const isRecreated = (difference: Difference): boolean =>
    isLeaf(difference.before) &&
    firstChanges.has(keyOfFile(difference)) &&
    !firstChanges.get(keyOfFile(difference))!.from
  return {
    recreated: differences.filter(isRecreated).map(({ path }) => path),
    differences: overlapped.filter(
      ({ before, after }, index) => before === differences[index]!.before || !isSameVersion(before, after)
    ),
    git: [
      // The checkpoint may be from before or after the index was changed, so both that change and its undo are applied.
      ...refused.flatMap(({ undone }) =>
        undone.git.flatMap((each) => (each.kind === "index" ? [reversed(each), each] : each))
      ),
      ...records.filter(isJudged).flatMap((record) => keptOf(record).git)
    ]
  }
}
