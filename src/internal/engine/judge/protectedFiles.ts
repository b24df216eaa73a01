// Keeps the hashes of a root's protected entries up to date, at the least cost that misses no change.
import type { Stats } from "node:fs"
import { dirname } from "node:path"
import type { Entry } from "../config/entries.js"
import { type FileWatch, watchFiles } from "../runtime/fileWatch.js"
import type { Run } from "../runtime/run.js"
import { isSameFile, type Stamp, statsOf, stillHolds, type Survey, surveyEntry } from "./survey.js"

// A watch needs a thread and takes from a limit of the system, so it is for many files that stay unchanged.
const fewestWatched = 100
const mostWatched = 10_000
const quietChecksBeforeWatching = 3

/** A watch is not told of a new mount or of a write through a memory map, so the files are still looked at this often. */
const longestTrustMs = 1000

interface Watching {
  readonly watch: FileWatch
  /** What a watch on a file does not cover: where links lead, what is missing, and which folders hold the entries. */
  readonly restHolds: () => boolean
  /** When every stamp was last found to hold, with the watch already on. */
  confirmedAt: number
}

const startWatching = (stamps: ReadonlyArray<Stamp>): Watching | undefined => {
  if (stamps.length < fewestWatched || stamps.length > mostWatched) return undefined
  const isWatchable = ({ path, stats, isLink }: Stamp): boolean => typeof path === "string" && !!stats && !isLink
  const paths = new Set(stamps.filter(isWatchable).map(({ path }) => String(path)))
  const unwatched = stamps.filter((stamp) => !isWatchable(stamp))
  const holders = [...new Set([...paths].map((path) => dirname(path)))]
    .filter((folder) => !paths.has(folder))
    .map((folder): [string, Stats | undefined] => [folder, statsOf(folder)])
  const restHolds = (): boolean =>
    unwatched.every(stillHolds) && holders.every(([folder, stats]) => isSameFile(statsOf(folder), stats))
  const watch = watchFiles([...paths])
  return watch && { watch, restHolds, confirmedAt: -Infinity }
}

interface ProtectedFiles {
  /** Gives the very same array for as long as no entry has been hashed again. */
  readonly survey: (run: Run) => ReadonlyArray<Survey>
  /** Makes the next survey look at every file, whatever the watch says. */
  readonly doubtWatch: () => void
}

export const trackProtectedFiles = (entries: ReadonlyArray<Entry>): ProtectedFiles => {
  let surveys: ReadonlyArray<Survey> = []
  let watching: Watching | undefined
  let quietChecks = 0

  const isCurrent = (known: Survey | undefined, run: Run): known is Survey =>
    known !== undefined &&
    known.isSettled &&
    known.stamps.every((stamp) => {
      run.deadline.check()
      return stillHolds(stamp)
    })

  const survey = (run: Run): ReadonlyArray<Survey> => {
    const now = performance.now()
    if (watching && now - watching.confirmedAt < longestTrustMs && watching.watch.isQuiet() && watching.restHolds()) {
      return surveys
    }
    const wasWatched = watching?.watch.isOn()
    const fresh = entries.map(({ text }, i) => (isCurrent(surveys[i], run) ? surveys[i] : surveyEntry(text, run)))
    if (fresh.some((each, i) => each !== surveys[i])) {
      surveys = fresh
      quietChecks = 0
      watching?.watch.stop()
      watching = undefined
    } else if (watching && wasWatched) watching.confirmedAt = now
    else if (watching?.watch.hasEnded()) [watching, quietChecks] = [undefined, 0]
    else if (++quietChecks === quietChecksBeforeWatching)
      watching = startWatching(surveys.flatMap(({ stamps }) => stamps))
    return surveys
  }

  const doubtWatch = (): void => {
    if (watching) watching.confirmedAt = -Infinity
  }
  return { survey, doubtWatch }
}
