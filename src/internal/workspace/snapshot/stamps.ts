// A flat list of the times and sizes in a saved tree. One pass over it finds the folders in which nothing has changed,
// so that a scan need not load or walk them. The list may be of an older tree, and then finds fewer such folders.
import { createRequire } from "node:module"
import { Worker } from "node:worker_threads"
import { lazy } from "../../core/lazy.js"
import { unlessThrown } from "../../core/values.js"
import type { Pace } from "../service/attempt.js"
import { type Pack, saveBytes, type Slot } from "../store/pack.js"
import { column, compareRow, type Comparing, result, rowLength } from "./stampRow.js"
import type { Entry } from "./tree.js"

/** A folder's row follows the rows of all that it holds. */
type Stamps = Pick<Comparing, "pathList" | "numbers">

/** A folder keeps its place in the pack for exactly as long as nothing below it changes. */
export const listingId = (entry: Entry | undefined): number => entry?.listing?.[0]?.[0] ?? -1

/** A checkpoint must meet every link, every repository, and whatever it could not read or trust. */
const canBeSkipped = (name: string, entry: Entry): boolean =>
  entry.state === "settled" && entry.kind !== "link" && entry.zone !== "foreign" && name !== ".git"

/** Gives the slots of the list, and how many entries of the tree are not in it. */
export const saveStamps = async (
  pack: Pack,
  top: Entry,
  pace: Pace
): Promise<{ readonly slots: ReadonlyArray<Slot>; readonly leftOut: number }> => {
  const [paths, numbers]: [Array<string>, Array<number>] = [[], []]
  let leftOut = 0
  const addRow = (path: string, entry: Entry, rowsHeld: number): void => {
    paths.push(path)
    numbers.push(entry.ctime, entry.mtime, entry.inode, entry.mode, entry.size, rowsHeld, listingId(entry))
  }
  const addFolder = async (path: string, entry: Entry, isSkippable: boolean): Promise<boolean> => {
    if (pace.isDue()) await pace.pause()
    const [start, children] = [paths.length, [...(entry.children ?? [])]]
    for (const [name, child] of children) {
      const isChildSkippable = canBeSkipped(name, child)
      const isListed =
        child.kind === "folder" ? await addFolder(`${path}/${name}`, child, isChildSkippable) : isChildSkippable
      isSkippable &&= isListed
    }
    if (!isSkippable) leftOut += children.length
    else {
      for (const [name, child] of children) if (child.kind !== "folder") addRow(`${path}/${name}`, child, 0)
      addRow(path, entry, paths.length - start)
    }
    return isSkippable
  }
  await addFolder("", top, false)
  const parts = [Buffer.from(paths.join("\0"), "latin1"), Buffer.from(Float64Array.from(numbers).buffer)]
  return { slots: parts.map((bytes) => saveBytes(pack, bytes)), leftOut }
}

type Readable = Pick<Pack, "read">

const loadStamps = (pack: Readable, [paths, numberSlot]: ReadonlyArray<Slot>): Stamps => {
  const numbers = new Float64Array(new SharedArrayBuffer(numberSlot![1]))
  new Uint8Array(numbers.buffer).set(pack.read(numberSlot!))
  return { pathList: pack.read(paths!).toString("latin1"), numbers }
}

const rowsBetweenPauses = 256

const unchangedFolders = async (comparing: Comparing, pace: Pace): Promise<ReadonlySet<number>> => {
  const { root, pathList, numbers, results } = comparing
  const unchanged = new Set<number>()
  let [lastChanged, start] = [-1, 0]
  const visitRows = (first: number, last: number): void => {
    for (let row = first; row <= last; row++) {
      const end = row === results.length - 1 ? pathList.length : pathList.indexOf("\0", start)
      if (Atomics.load(results, row) === result.none) {
        Atomics.store(results, row, compareRow(root + pathList.slice(start, end), numbers, row))
      }
      start = end + 1
      if (results[row] !== result.same) lastChanged = row
      const listing = numbers[row * rowLength + column.listing]!
      if (listing >= 0 && lastChanged < row - numbers[row * rowLength + column.held]!) unchanged.add(listing)
    }
  }
  for (let first = 0; first < results.length; first += rowsBetweenPauses) {
    if (pace.isDue()) await pace.pause()
    visitRows(first, Math.min(first + rowsBetweenPauses, results.length) - 1)
  }
  return unchanged
}

/** With fewer rows, the main thread is done before a second one has started. */
const rowsWorthHelp = 15_000

/** The main thread never waits for the helper, and compares every row that it has left. Its failure costs only time. */
const startHelper = (): Worker | undefined =>
  unlessThrown(() => {
    const helper = new Worker(createRequire(import.meta.url).resolve("./stampsHelper.js"), { execArgv: [] })
    helper.on("error", () => {}).unref()
    return helper
  })

export interface Comparer {
  /** Starts the helper if the list is long enough to need it. Call it early, since a thread takes a while to start. */
  readonly prepare: (slots: ReadonlyArray<Slot>) => void
  /**
   * Has the helper begin to compare a long list. The next call of `unchanged` uses its results, if that call has the
   * same root and list, and `isFresh` still holds.
   */
  readonly startEarly: (root: string, pack: Readable, slots: ReadonlyArray<Slot>, isFresh: () => boolean) => void
  /** The `listingId` of each folder that is on disk as the list has it, with all that it holds. */
  readonly unchanged: (root: string, pack: Pack, slots: ReadonlyArray<Slot>, pace: Pace) => Promise<ReadonlySet<number>>
}

/** A process needs one of these. It keeps the list that it loaded last, which a host's next step most likely wants. */
export const makeComparer = (): Comparer => {
  const helper = lazy(startHelper)
  const helperFor = (slots: ReadonlyArray<Slot>): Worker | undefined =>
    slots[1]![1] / Float64Array.BYTES_PER_ELEMENT / rowLength >= rowsWorthHelp ? helper() : undefined
  let last: { readonly id: string; readonly stamps: Stamps } | undefined
  const start = (root: string, pack: Readable, slots: ReadonlyArray<Slot>): Comparing => {
    const id = JSON.stringify(slots)
    if (last?.id !== id) last = { id, stamps: loadStamps(pack, slots) }
    const results = new Uint8Array(new SharedArrayBuffer(last.stamps.numbers.length / rowLength))
    const comparing = { ...last.stamps, root, results }
    helperFor(slots)?.postMessage(comparing)
    return comparing
  }

  let early: { readonly comparing: Comparing; readonly isFresh: () => boolean } | undefined
  const takeEarly = (root: string, slots: ReadonlyArray<Slot>): Comparing | undefined => {
    const begun = early
    early = undefined
    if (begun?.comparing.root === root && last?.id === JSON.stringify(slots) && begun.isFresh()) return begun.comparing
    // The helper stops at the first row that has a result.
    begun?.comparing.results.fill(result.changed)
    return undefined
  }

  return {
    prepare: helperFor,
    startEarly: (root, pack, slots, isFresh) => {
      if (helperFor(slots) !== undefined) early = { comparing: start(root, pack, slots), isFresh }
    },
    unchanged: (root, pack, slots, pace) => unchangedFolders(takeEarly(root, slots) ?? start(root, pack, slots), pace)
  }
}
