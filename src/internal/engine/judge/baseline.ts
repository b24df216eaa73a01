// Records changes to protected entries that no judged call explains. It only ever adds rows.
//
// pdks stores the baseline after every call, with the time of that call as its cut. Only rows since the cut explain a
// change. So while the hashes are the same and no row could explain anything, an earlier cut gives the same rows, and
// the file is left alone.
import type { Stats } from "node:fs"
import { posix } from "node:path"
import type { CheckOutcome } from "../../core/outcome.js"
import type { Entry } from "../config/entries.js"
import { rereadBytes, unlessUnreadable } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { compareBaseline, explainingEvents, storeBaseline } from "./baselineFile.js"
import type { Judged } from "./calls.js"
import type { Proposal } from "./input.js"
import { trackProtectedFiles } from "./protectedFiles.js"
import { isSameFile, statsOf, type Survey } from "./survey.js"
import { appendRows } from "./telemetry.js"

/** Compares the baseline, judges, logs the rows of both, and brings the baseline up to date. */
type WithBaseline = (log: string, run: Run, proposal: Proposal, judge: () => Judged) => CheckOutcome

const haveSameHashes = (a: ReadonlyArray<Survey>, b: ReadonlyArray<Survey>): boolean =>
  a === b || a.every(({ hash }, i) => hash === b[i]?.hash)

const baselineOf = (entries: ReadonlyArray<Entry>, root: string): WithBaseline => {
  const path = posix.join(root, ".polydeukes/baseline.json")
  const subjects = new Set(entries.map(({ text }) => text))
  const { survey, doubtWatch } = trackProtectedFiles(entries)
  let stored: { readonly bytes: Buffer; readonly surveys: ReadonlyArray<Survey>; readonly cutAt: number } | undefined
  /** The log as this judge left it. */
  let left: { readonly stats: Stats | undefined; readonly size: number } | undefined
  let lastExplainingRowAt = -Infinity
  let lookedAt: { readonly surveys: ReadonlyArray<Survey>; readonly holdLog: boolean } | undefined

  return (log, run, { toolCalls, tools }, judge) => {
    const before = survey(run)
    const logStats = statsOf(log)
    const isSameLog = left !== undefined && isSameFile(logStats, left.stats)
    const hasOthersRows = !isSameLog || logStats?.size !== left?.size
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

    // Judging writes only the log, so the hashes still hold unless the log is among the files, or has just appeared.
    if (!isSameLog || lookedAt?.surveys !== before) {
      const holdLog = before.some(({ stamps }) => stamps.some(({ stats }) => isSameFile(stats, logStats)))
      lookedAt = { surveys: before, holdLog: holdLog || logStats === undefined }
    }
    const after = lookedAt.holdLog ? survey(run) : before
    const needsStoring =
      !intact || !haveSameHashes(after, before) || lastExplainingRowAt >= intact.cutAt || now < intact.cutAt
    if (needsStoring) stored = { bytes: storeBaseline(path, after, now), surveys: after, cutAt: now }
    // A command can change a file in ways that no watch is told of, and costs far more than a look at the files.
    if (toolCalls.some(({ name }) => tools.shell.includes(name))) doubtWatch()
    return outcome
  }
}

/** What is known of a root's files lasts as long as its compiled config, whose `entries` are the key. */
export const makeBaseline = (): ((
  entries: ReadonlyArray<Entry>,
  ...rest: Parameters<WithBaseline>
) => CheckOutcome) => {
  const known = new WeakMap<ReadonlyArray<Entry>, WithBaseline>()
  return (entries, log, run, proposal, judge) => {
    if (!known.has(entries)) known.set(entries, baselineOf(entries, run.root))
    return known.get(entries)!(log, run, proposal, judge)
  }
}
