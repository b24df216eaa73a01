// Brings paths to a wanted state. It never writes through a link, and removes nothing of which there is no copy.
import * as fs from "node:fs"
import { errorCode } from "../../core/fault.js"
import { caseless } from "../../engine/runtime/paths.js"
import { type Pace } from "../service/attempt.js"
import { unlessMissing } from "../service/files.js"
import type { Area, Version } from "../store/format.js"
import type { Pack } from "../store/pack.js"
import { type Content, fileOf, labelOf, type Located, versionOf } from "./compare.js"
import { fsPath, joined, nameOf, parentOf, readablePath, statOf } from "./paths.js"
import { isUnread, readEntry } from "./tree.js"

export interface Target extends Located {
  /** `undefined` removes what is there. */
  readonly wanted: Content | undefined
}

export interface Surveyed extends Target {
  readonly found: Version | undefined
}

export interface Rewritten {
  readonly done: Array<Surveyed>
  /** What had to be left or moved aside, each as a phrase. */
  readonly remarks: Array<string>
  /** What the system refused, and may allow another time. */
  readonly failures: Array<string>
}

/** A file is written under this name and then renamed, so a kill can leave one behind. */
export const draftName = ".polydeukes-draft"

const isBehindRealFolders = (area: Area, path: string): boolean => {
  const parent = parentOf(path)
  return parent === "" || (isBehindRealFolders(area, parent) && !!statOf(`${area.folder}/${parent}`)?.isDirectory())
}

/** What stands at a path now. With `saveTo`, its bytes are saved there. */
export const versionAt = (located: Located, maxBytes: number, saveTo?: Pack): Version | undefined => {
  const stats = isBehindRealFolders(located.area, located.path) ? statOf(fileOf(located)) : undefined
  const entry = stats && readEntry(fileOf(located), stats, { zone: "project", maxBytes, saveTo })
  return entry && versionOf(entry)
}

/**
 * Finds targets that exist on disk only in another letter case, as after `mv notes NOTES`. A case-insensitive disk
 * wrongly reports them as present.
 */
export const spelledOtherwise = (targets: ReadonlyArray<Located>): Set<Located> => {
  const keyOf = (target: Located): string => caseless(readablePath(fileOf(target)))
  const counts = new Map<string, number>()
  for (const key of targets.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1)
  const isListed = (area: Area, path: string): boolean => {
    const names = () => unlessMissing(() => fs.readdirSync(fsPath(joined(area.folder, parentOf(path))), "latin1"))
    return path === "" || (isListed(area, parentOf(path)) && names()?.includes(nameOf(path)) === true)
  }
  return new Set(targets.filter((target) => counts.get(keyOf(target))! > 1 && !isListed(target.area, target.path)))
}

/** Moves something back to where it was, but never onto something else or through a link. */
export const moveBack = (area: Area, from: string, to: string): boolean => {
  const at = (path: string): string => joined(area.folder, path)
  let existing = parentOf(to)
  while (existing !== "" && statOf(at(existing)) === undefined) existing = parentOf(existing)
  const isSafe = isBehindRealFolders(area, from) && isBehindRealFolders(area, `${existing}/`)
  if (!isSafe || statOf(at(from)) === undefined || statOf(at(to)) !== undefined) return false
  fs.mkdirSync(fsPath(at(parentOf(to))), { recursive: true })
  fs.renameSync(fsPath(at(from)), fsPath(at(to)))
  return true
}

/** Every folder must come before what it holds. What cannot be kept is moved aside, with `suffix` after its name. */
export const rewrite = async (targets: ReadonlyArray<Surveyed>, suffix: string, pace: Pace): Promise<Rewritten> => {
  const result: Rewritten = { done: [], remarks: [], failures: [] }
  const givenUp = new Set<Surveyed>()
  /** The modes that folders get at the end. Until then their owner may write in them. */
  const modes = new Map<string, number>()

  const openFolder = (area: Area, path: string): void => {
    if (path !== "") openFolder(area, parentOf(path))
    const folder = joined(area.folder, path)
    const stats = statOf(folder)
    if (stats === undefined) return void fs.mkdirSync(fsPath(folder), { recursive: true })
    if (!stats.isDirectory()) throw new Error(`${readablePath(folder)} is no longer a folder`)
    if ((stats.mode & 0o700) === 0o700 || stats.uid !== process.getuid?.()) return
    if (!modes.has(folder)) modes.set(folder, stats.mode & 0o7777)
    fs.chmodSync(fsPath(folder), stats.mode | 0o700)
  }

  const leave = (target: Surveyed, remark?: string): void => {
    givenUp.add(target)
    if (remark !== undefined) result.remarks.push(`${labelOf(target)} ${remark}`)
  }

  const isRemovedIfEmpty = (folder: string): boolean => {
    try {
      fs.rmdirSync(fsPath(folder))
      modes.delete(folder)
      return true
    } catch (error) {
      if (["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) return false
      throw error
    }
  }

  const clear = (target: Surveyed): void => {
    const { found, wanted } = target
    if (wanted?.kind === "special" || isUnread(wanted)) return leave(target, "was not saved, and cannot be put back")
    if (found === undefined || (found.kind === "folder" && wanted?.kind === "folder")) return
    const [file, isUnsaved] = [fileOf(target), isUnread(found)]
    // A rename will replace the file in one step.
    if (!isUnsaved && found.kind !== "folder" && wanted !== undefined && wanted.kind !== "folder") return
    openFolder(target.area, parentOf(target.path))
    if (found.kind === "folder" ? isRemovedIfEmpty(file) : !isUnsaved) return fs.rmSync(fsPath(file), { force: true })
    if (wanted === undefined) return leave(target, isUnsaved ? "is too large to save, so it was left" : undefined)
    fs.renameSync(fsPath(file), fsPath(`${file}.${suffix}`))
    modes.delete(file)
    result.remarks.push(`what stood at ${labelOf(target)} could not be saved, and is now ${labelOf(target)}.${suffix}`)
  }

  const place = (target: Surveyed): void => {
    const { area, path, wanted } = target
    if (wanted?.kind === "folder") {
      openFolder(area, path)
      modes.set(fileOf(target), wanted.mode)
    } else if (wanted !== undefined) {
      openFolder(area, parentOf(path))
      const draft = fsPath(`${parentOf(fileOf(target))}/${draftName}`)
      fs.rmSync(draft, { force: true })
      try {
        if (wanted.kind === "link") fs.symlinkSync(fsPath(wanted.content), draft)
        else {
          const bytes = wanted.bytes()
          if (bytes === undefined) return leave(target, "was not saved, and cannot be put back")
          fs.writeFileSync(draft, bytes, { flag: "wx", mode: 0o600 })
          fs.chmodSync(draft, wanted.mode)
        }
        fs.renameSync(draft, fsPath(fileOf(target)))
      } catch (error) {
        fs.rmSync(draft, { force: true })
        throw error
      }
    }
    result.done.push(target)
  }

  const forEach = async (ordered: ReadonlyArray<Surveyed>, work: (target: Surveyed) => void): Promise<void> => {
    for (const target of ordered) {
      if (pace.isDue()) await pace.pause()
      try {
        if (!givenUp.has(target)) work(target)
      } catch (error) {
        givenUp.add(target)
        result.failures.push(`${labelOf(target)} (${(error as Error).message})`)
      }
    }
  }

  await forEach(targets.toReversed(), clear)
  await forEach(targets, place)
  for (const [folder, mode] of [...modes].sort(([a], [b]) => b.length - a.length)) {
    const stats = statOf(folder)
    if (stats?.isDirectory() && (stats.mode & 0o7777) !== mode) fs.chmodSync(fsPath(folder), mode)
  }
  return result
}
