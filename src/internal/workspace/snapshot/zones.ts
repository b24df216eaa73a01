// Decides the zone of a path that a scan meets for the first time.
import { readdirSync } from "node:fs"
import { isCacheFile, isDependencyFolder, isOutputFolder } from "../../core/disposable.js"
import type { Coverage } from "./coverage.js"
import { type Ignores, isIgnored } from "./ignores.js"
import { fsPath, nameOf, readablePath, statOf } from "./paths.js"
import type { Zone } from "./tree.js"

/** What a folder passes on to the paths in it. */
export interface Surroundings {
  readonly zone: Zone
  /** The ignored or disposable folder in which that zone began. */
  readonly top: string
  /** The ignore files are read only if a folder has a new name in it. */
  readonly ignores: () => Ignores
}

/** `undefined` leaves the folder out of the snapshot. */
export const zoneOfFolder = (path: string, around: Surroundings, coverage: Coverage): Zone | undefined => {
  const [name, text] = [nameOf(path), readablePath(path)]
  if (name === ".git") return "foreign"
  if (around.zone === "disposable") {
    return coverage.isWorthEntering(text, readablePath(around.top)) ? "disposable" : undefined
  }
  if (around.zone !== "project") return isOutputFolder(name) ? "disposable" : around.zone
  if (isIgnored(around.ignores(), `${path}/`)) return isOutputFolder(name) ? "disposable" : "ignored"
  return isDependencyFolder(name) && !coverage.isReadOnly(`${text}/`) ? "disposable" : "project"
}

/** `undefined` leaves the file out of the snapshot. */
export const zoneOfFile = (path: string, around: Surroundings, coverage: Coverage): Zone | undefined => {
  if (around.zone === "project" && !isIgnored(around.ignores(), path)) return "project"
  const [text, top] = [readablePath(path), readablePath(around.top)]
  if (coverage.isNamed(text)) return "guarded"
  if (around.zone === "disposable") return coverage.isSingledOut(text, top) ? "guarded" : undefined
  // Inside an ignored folder, a rule for `*.js` does not guard generated files unless it also guards that folder.
  const isMeant =
    around.zone === "project" || coverage.isReadOnly(text) || coverage.isGuarded(`${top}/`)
      ? coverage.isGuarded(text)
      : coverage.isSingledOut(text, top)
  if (isMeant && !isCacheFile(nameOf(path))) return "guarded"
  return around.zone === "large" && !coverage.isDoomed(text) ? undefined : "ignored"
}

interface Room {
  readonly entries: number
  readonly bytes: number
  /** A larger file is not saved, and so takes no room. */
  readonly maxFileBytes: number
}

/** Whether these files and folders could be saved in this room. */
export const fitsIn = (tops: ReadonlyArray<string>, { entries, bytes, maxFileBytes }: Room): boolean => {
  const paths = [...tops]
  try {
    for (const path of paths) {
      const stats = statOf(path)
      if (stats?.isDirectory()) {
        const names = readdirSync(fsPath(path), "latin1").filter((name) => name !== ".git" && !isOutputFolder(name))
        if ((entries -= names.length) < 0) return false
        paths.push(...names.map((name) => `${path}/${name}`))
      } else if (stats !== undefined && stats.size <= maxFileBytes && (bytes -= stats.size) < 0) return false
    }
  } catch {
    // A folder that cannot be read belongs to another program, such as a database.
    return false
  }
  return true
}

/** Whether an ignored folder is small enough to save at every checkpoint. */
export const isSmallFolder = (top: string, maxFileBytes: number): boolean =>
  fitsIn([top], { entries: 2000, bytes: 32 * 1024 * 1024, maxFileBytes })

/** A running program may be writing such a file, and replacing it would cut that program off. */
export const isLiveFile = (path: string): boolean =>
  /\.(log(\.\d+)?|out|pid|sock|lock|db|sqlite3?|duckdb|rdb|aof|wal)$|-(wal|shm|journal)$/.test(path)
