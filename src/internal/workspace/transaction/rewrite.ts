// Brings paths to a wanted state. It never writes through a link, and removes nothing of which there is no copy.
import * as fs from "node:fs"
import { errorCode } from "../../core/fault.js"
import { type Area, shownPath } from "./differences.js"
import { isPauseDue, joined, onDisk, parentOf, pause, readablePath, statOf } from "./disk.js"
import type { Pack } from "./pack.js"
import { readEntry, type Reading } from "./scan.js"
import { type Entry, isUnread, savedBytes } from "./tree.js"

export interface Target {
  readonly area: Area
  readonly path: string
  /** `undefined` to remove what is there. */
  readonly wanted?: Entry | undefined
  /** A file's content, if it is not in the pack. */
  readonly bytes?: Buffer | undefined
}

export interface Step extends Target {
  readonly found: Entry | undefined
}

export interface Rewritten {
  readonly done: Array<Step>
  /** What had to be left or moved aside, each as a phrase. */
  readonly remarks: Array<string>
  /** What the system refused, and may allow another time. */
  readonly failures: Array<string>
}

const fileOf = ({ area, path }: Target): string => joined(area.folder, path)

export const labelOf = (target: Target): string => {
  const path = readablePath(shownPath(target)) || "."
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path
}

export const isBehindRealFolders = (area: Area, path: string): boolean => {
  const parent = parentOf(path)
  return (
    parent === "" || (isBehindRealFolders(area, parent) && statOf(`${area.folder}/${parent}`)?.isDirectory() === true)
  )
}

/** Adds to each target what stands in its place now. */
export const survey = async (targets: ReadonlyArray<Target>, reading: Reading): Promise<Array<Step>> => {
  const steps: Array<Step> = []
  for (const target of targets) {
    if (isPauseDue()) await pause()
    const stats = isBehindRealFolders(target.area, target.path) ? statOf(fileOf(target)) : undefined
    const maxFileBytes = target.area.role === "gitState" ? Infinity : reading.maxFileBytes
    steps.push({ ...target, found: stats && (await readEntry(fileOf(target), stats, { ...reading, maxFileBytes })) })
  }
  return steps
}

const isSameLargeFile = (a: Entry | undefined, b: Entry | undefined): boolean =>
  a?.kind === "file" && b?.kind === "file" && a.inode === b.inode && a.size === b.size && a.mtime === b.mtime

const cannotBeMade = (entry: Entry | undefined): boolean =>
  entry?.kind === "special" || (entry?.kind === "file" && isUnread(entry))

/** Every folder must come before what it holds. `isSpared` is asked just before a path is touched. */
export const rewrite = async (
  steps: ReadonlyArray<Step>,
  pack: Pack,
  label: string,
  isSpared: (step: Step) => boolean
): Promise<Rewritten> => {
  const result: Rewritten = { done: [], remarks: [], failures: [] }
  const given = new Set<Step>()
  /** The modes that folders get at the end. Until then their owner may write in them. */
  const modes = new Map<string, number>()

  const openFolder = (area: Area, path: string): void => {
    if (path !== "") openFolder(area, parentOf(path))
    const folder = joined(area.folder, path)
    const stats = statOf(folder)
    if (stats === undefined) return void fs.mkdirSync(onDisk(folder), { recursive: true })
    if (!stats.isDirectory()) throw new Error(`${readablePath(folder)} is no longer a folder`)
    if ((stats.mode & 0o700) === 0o700 || stats.uid !== process.getuid?.()) return
    if (!modes.has(folder)) modes.set(folder, stats.mode & 0o7777)
    fs.chmodSync(onDisk(folder), stats.mode | 0o700)
  }

  const leave = (step: Step, remark?: string): void => {
    given.add(step)
    if (remark !== undefined) result.remarks.push(remark)
  }

  // A file that was too large to save can still be moved back, if the action only renamed it.
  const unsaved = steps.filter(({ found }) => found?.kind === "file" && isUnread(found))
  const moveBack = (step: Step): void => {
    if (!cannotBeMade(step.wanted)) return
    const moved = unsaved.find(
      ({ found, wanted }) => isSameLargeFile(found, step.wanted) && !isSameLargeFile(found, wanted)
    )
    if (moved !== undefined && step.found === undefined && moved.wanted === undefined) {
      openFolder(step.area, parentOf(step.path))
      fs.renameSync(onDisk(fileOf(moved)), onDisk(fileOf(step)))
      given.add(moved)
    } else if (!isSameLargeFile(step.found, step.wanted)) {
      return leave(step, `${labelOf(step)} was not saved, and cannot be put back`)
    }
    fs.chmodSync(onDisk(fileOf(step)), step.wanted!.mode)
    given.add(step)
    result.done.push(step)
  }

  const clear = (step: Step): void => {
    const { found, wanted } = step
    if (found === undefined || (found.kind === "folder" && wanted?.kind === "folder")) return
    const file = fileOf(step)
    const isUnsaved = found.kind === "file" && isUnread(found)
    // A rename will replace it in one step.
    if (!isUnsaved && found.kind !== "folder" && wanted !== undefined && wanted.kind !== "folder") return
    openFolder(step.area, parentOf(step.path))
    if (found.kind === "folder") {
      try {
        fs.rmdirSync(onDisk(file))
        return void modes.delete(file)
      } catch (error) {
        if (!["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) throw error
      }
    } else if (!isUnsaved) return fs.rmSync(onDisk(file), { force: true })
    if (wanted === undefined)
      return leave(step, isUnsaved ? `${labelOf(step)} is too large to keep, and was left` : undefined)
    fs.renameSync(onDisk(file), onDisk(`${file}.${label}`))
    modes.delete(file)
    result.remarks.push(`what stood at ${labelOf(step)} could not be kept, and is now ${labelOf(step)}.${label}`)
  }

  const place = (step: Step): void => {
    const { area, path, wanted } = step
    if (wanted?.kind === "folder") {
      openFolder(area, path)
      modes.set(fileOf(step), wanted.mode)
    } else if (wanted !== undefined) {
      openFolder(area, parentOf(path))
      const draft = onDisk(`${parentOf(fileOf(step))}/.${label}.draft`)
      try {
        if (wanted.kind === "link") fs.symlinkSync(onDisk(wanted.content), draft)
        else {
          fs.writeFileSync(draft, step.bytes ?? savedBytes(pack, wanted), { flag: "wx", mode: 0o600 })
          fs.chmodSync(draft, wanted.mode)
          // Git trusts what the index says of any file older than it, so the index must not look newer than it is.
          if (area.role === "gitState") fs.utimesSync(draft, wanted.mtime / 1000, wanted.mtime / 1000)
        }
        fs.renameSync(draft, onDisk(fileOf(step)))
      } catch (error) {
        fs.rmSync(draft, { force: true })
        throw error
      }
    }
    result.done.push(step)
  }

  const forEach = async (ordered: ReadonlyArray<Step>, work: (step: Step) => void): Promise<void> => {
    for (const step of ordered) {
      if (isPauseDue()) await pause()
      if (given.has(step) || isSpared(step)) continue
      try {
        work(step)
      } catch (error) {
        given.add(step)
        result.failures.push(`${labelOf(step)} (${(error as Error).message})`)
      }
    }
  }

  await forEach(steps, moveBack)
  await forEach(steps.toReversed(), clear)
  await forEach(steps, place)
  for (const [folder, mode] of [...modes].sort(([a], [b]) => b.length - a.length)) {
    if (isPauseDue()) await pause()
    const stats = statOf(folder)
    if (stats?.isDirectory() && (stats.mode & 0o7777) !== mode) fs.chmodSync(onDisk(folder), mode)
  }
  return result
}
