// The baseline stores a hash of each protected entry. If a hash changes and no judged call explains the change, a
// telemetry row records that. The baseline never affects a verdict.
//
// pdks stores the baseline after every call, with the time of that call as `cutAt`. Only rows logged since `cutAt` can
// explain a change. This engine skips the write while the hashes are unchanged and no row could explain anything,
// because the older `cutAt` then leads to the same rows.
import type { Stats } from "node:fs"
import { posix } from "node:path"
import type { CheckOutcome } from "../../core/outcome.js"
import type { ProtectedEntry } from "../config/entries.js"
import { rereadBytes, unlessUnreadable } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { compareBaseline, explainingEvents, storeBaseline } from "./baselineFile.js"
import type { Judged } from "./calls.js"
import type { Proposal } from "./input.js"
import { isSameFile, statsOf, type Survey, surveyAgain } from "./survey.js"
import { appendRows } from "./telemetry.js"

/** Compares the files with the baseline, calls `judge`, logs the rows from both, and updates the baseline. */
type WithBaseline = (log: string, run: Run, proposal: Proposal, judge: () => Judged) => CheckOutcome

const haveSameHashes = (a: ReadonlyArray<Survey>, b: ReadonlyArray<Survey>): boolean =>
  a === b || a.every(({ hash }, i) => hash === b[i]?.hash)

// Checking a thousand files costs ten times as much as a guarded write. So if there are many protected files, they are
// all checked at most once a second, and only their folders are checked in between.
const [mostFilesAlwaysChecked, fullSurveyEveryMs] = [100, 1000]

const baselineOf = (entries: ReadonlyArray<ProtectedEntry>, root: string): WithBaseline => {
  const path = posix.join(root, ".polydeukes/baseline.json")
  const subjects = new Set(entries.map(({ text }) => text))
  let surveys: ReadonlyArray<Survey> = []
  let nextFullSurveyAt = -Infinity
  const survey = (run: Run, isInDoubt: boolean): ReadonlyArray<Survey> => {
    const isSmall = surveys.reduce((count, { stamps }) => count + stamps.length, 0) <= mostFilesAlwaysChecked
    const isFull = isInDoubt || isSmall || performance.now() >= nextFullSurveyAt
    if (isFull) nextFullSurveyAt = performance.now() + fullSurveyEveryMs
    return (surveys = surveyAgain(entries, surveys, run, isFull ? "full" : "glance"))
  }
  let stored: { readonly bytes: Buffer; readonly surveys: ReadonlyArray<Survey>; readonly cutAt: number } | undefined
  /** The log as this judge left it. */
  let left: { readonly stats: Stats | undefined; readonly size: number } | undefined
  let lastExplainingRowAt = -Infinity
  let lookedAt: { readonly surveys: ReadonlyArray<Survey>; readonly holdLog: boolean } | undefined

  return (log, run, { toolCalls, tools }, judge) => {
    const logStats = statsOf(log)
    const isSameLog = left !== undefined && isSameFile(logStats, left.stats)
    const hasOthersRows = !isSameLog || logStats?.size !== left?.size
    const before = survey(run, hasOthersRows)
    const bytes = unlessUnreadable(() => rereadBytes(path, stored?.bytes))
    const intact = bytes === stored?.bytes && stored && haveSameHashes(before, stored.surveys) ? stored : undefined
    const compared = intact ? [] : compareBaseline(path, bytes, before, log, run)

    const { outcome, rows } = judge()
    const written = appendRows(run, log, compared.concat(rows))
    left = { stats: logStats, size: (logStats?.size ?? 0) + written }
    const now = run.now()
    if (hasOthersRows || rows.some(([event, , subject]) => explainingEvents.includes(event) && subjects.has(subject))) {
      lastExplainingRowAt = now
    }

    // Judging writes nothing but the log. So the hashes are still right, unless the log is one of the protected files
    // or has only just been created.
    if (!isSameLog || lookedAt?.surveys !== before) {
      const holdLog = before.some(({ stamps }) => stamps.some(({ stats }) => isSameFile(stats, logStats)))
      lookedAt = { surveys: before, holdLog: holdLog || logStats === undefined }
    }
    const after = lookedAt.holdLog ? survey(run, true) : before
    const needsStoring =
      !intact || !haveSameHashes(after, before) || lastExplainingRowAt >= intact.cutAt || now < intact.cutAt
    if (needsStoring) stored = { bytes: storeBaseline(path, after, now), surveys: after, cutAt: now }
    // After a shell command, or a change that was let through, the next call checks every file.
    if (lastExplainingRowAt === now || toolCalls.some(({ name }) => tools.shell.includes(name)))
      nextFullSurveyAt = -Infinity
    return outcome
  }
}

const rootsKept = 64

/** Makes a judge that keeps the baseline. It remembers the files of each root until its protected entries change. */
export const makeBaseline = (): ((
  entries: ReadonlyArray<ProtectedEntry>,
  ...rest: Parameters<WithBaseline>
) => CheckOutcome) => {
  const byRoot = new Map<
    string,
    { readonly entries: ReadonlyArray<ProtectedEntry>; readonly withBaseline: WithBaseline }
  >()
  return (entries, log, run, proposal, judge) => {
    const known = byRoot.get(run.root)
    const isSame =
      known?.entries.length === entries.length && known.entries.every(({ text }, i) => text === entries[i]!.text)
    if (!isSame) byRoot.set(run.root, { entries, withBaseline: baselineOf(entries, run.root) })
    if (byRoot.size > rootsKept) byRoot.delete(byRoot.keys().next().value!)
    return byRoot.get(run.root)!.withBaseline(log, run, proposal, judge)
  }
}
