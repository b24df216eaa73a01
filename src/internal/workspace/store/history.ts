// The history is a row of segments: `history/N.jsonl` has the steps, and `history/N.pack` their files. Steps are
// appended with no lock, and the oldest are dropped a segment at a time.
import { appendFileSync, existsSync, statSync } from "node:fs"
import { dirname } from "node:path"
import { isUnjudged, type Unjudged } from "../../../Verdict.js"
import { decodeStored, type HistoryEnd, StepRecord } from "./format.js"
import { appendLine, discard, linesOfFile, makeFolderIn, namesIn, sizeOfFile, writeWhole } from "./home.js"
import { listOpen, pathOfOpen, removeOpen } from "./openSteps.js"
import { keptRecords } from "./version1.js"

const dayMs = 24 * 60 * 60 * 1000

export const keptForMs: number = 30 * dayMs

const segmentsInLimit = 16

/** A segment's steps are read at once, so they are kept short. */
const mostRecordBytes = 1024 * 1024

const recordsOf = (home: string, segment: number): string => `${home}/history/${segment}.jsonl`

const packOf = (segment: number): string => `history/${segment}.pack`

const segmentsOf = (home: string): Array<number> =>
  [...new Set(namesIn(`${home}/history`).map((name) => Number.parseInt(name)))].filter(Boolean).sort((a, b) => a - b)

const bytesOf = (home: string, segment: number): number =>
  sizeOfFile(recordsOf(home, segment)) + sizeOfFile(`${home}/${packOf(segment)}`)

const lastWritten = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs

/** Drops what is too old or too much here, and the homes of roots that have long gone unused. */
const prune = (home: string, maxBytes: number, now: number): void => {
  const isOld = (path: string): boolean => now - (lastWritten(path) ?? now) > keptForMs
  let room = maxBytes - maxBytes / segmentsInLimit
  for (const segment of segmentsOf(home).reverse()) {
    room -= bytesOf(home, segment)
    if (room >= 0 && !isOld(recordsOf(home, segment))) continue
    discard(recordsOf(home, segment))
    discard(`${home}/${packOf(segment)}`)
  }
  for (const id of namesIn(`${home}/kept`)) if (isOld(`${home}/kept/${id}`)) discard(`${home}/kept/${id}`)
  // An agent that was killed between its two hooks has left a step that nothing will come back for.
  for (const file of listOpen(home).filter(({ holder }) => holder.startsWith("hook-"))) {
    if (now - (lastWritten(pathOfOpen(home, file)) ?? now) > dayMs) removeOpen(home, file)
  }

  writeWhole(`${home}/used`, "")
  for (const name of namesIn(dirname(home)).filter((each) => /^root-[\w-]{22}$/.test(each))) {
    const other = `${dirname(home)}/${name}`
    const hasWork =
      listOpen(other).some(({ kind }) => kind === "command") || existsSync(`${other}/level-0/pending.json`)
    if (isOld(`${other}/used`) && !hasWork) discard(other)
  }
}

/** The pack, from the home, to which a step should save its files. It starts a new segment when the last is full. */
export const packForStep = (home: string, maxBytes: number, now: number): string => {
  makeFolderIn(home, "history")
  const last = segmentsOf(home).at(-1) ?? 0
  const records = statSync(recordsOf(home, last), { throwIfNoEntry: false })
  const isToday = records !== undefined && Math.floor(records.mtimeMs / dayMs) >= Math.floor(now / dayMs)
  if (isToday && records.size < mostRecordBytes && bytesOf(home, last) < maxBytes / segmentsInLimit) return packOf(last)
  prune(home, maxBytes, now)
  appendFileSync(recordsOf(home, last + 1), "", { mode: 0o600 })
  return packOf(last + 1)
}

export const historyEnd = (home: string): HistoryEnd => {
  const segment = segmentsOf(home).at(-1) ?? 1
  return { segment, offset: sizeOfFile(recordsOf(home, segment)) }
}

export const appendRecord = (home: string, record: StepRecord): void => {
  makeFolderIn(home, "history")
  appendLine(recordsOf(home, segmentsOf(home).at(-1) ?? 1), record)
}

/** A line that cannot be read is given as its error, since one such line must not hide the others. */
const readSegment = (home: string, segment: number, offset = 0): Array<StepRecord | Unjudged> =>
  linesOfFile(recordsOf(home, segment), offset).map((line) => {
    try {
      return decodeStored(StepRecord, recordsOf(home, segment), line)
    } catch (error) {
      return error as Unjudged
    }
  })

/** The steps that were recorded after this point, the oldest first. */
export const recordsSince = (home: string, { segment, offset }: HistoryEnd): Array<StepRecord> => {
  const lines = segmentsOf(home)
    .filter((each) => each >= segment)
    .flatMap((each) => readSegment(home, each, each === segment ? offset : 0))
  // Damaged records are skipped. That is safe, because their changes are then judged again.
  const records = lines.filter((line): line is StepRecord => !isUnjudged(line))
  return [...new Map(records.map((record) => [record.id, record])).values()]
}

/** Every step, the newest first. Segments are read as they are reached. */
export function* recordsNewestFirst(home: string): Generator<StepRecord | Unjudged> {
  const seen = new Set<string>()
  for (const segment of segmentsOf(home).reverse()) {
    for (const line of readSegment(home, segment).reverse()) {
      if (isUnjudged(line)) yield line
      else if (seen.size < seen.add(line.id).size) yield line
    }
  }
  yield* keptRecords(home)
}
