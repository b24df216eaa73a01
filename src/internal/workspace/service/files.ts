// Small questions to the disk, for which a missing file is an answer.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { errorCode } from "../../core/fault.js"

export const isMissing = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")

export const isDenied = (error: unknown): boolean => ["EACCES", "EPERM"].includes(errorCode(error) ?? "")

/** Gives `undefined` if the file that `work` needs is not there. */
export const unlessMissing = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch (error) {
    if (isMissing(error)) return undefined
    throw error
  }
}

/** The text of a small file, or nothing if it is not there. */
export const textOfFile = (file: string): string =>
  (existsSync(file) && unlessMissing(() => readFileSync(file, "utf8"))) || ""

/** An absolute path with its links resolved, as far as it exists. */
export const realPlace = (path: string): string =>
  // The error for a missing file is slow to build, and the file of a write is often missing.
  unlessMissing(() => statSync(path, { throwIfNoEntry: false }) && realpathSync.native(path)) ??
  join(realPlace(dirname(path)), basename(path))
