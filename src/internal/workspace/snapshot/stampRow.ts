// One row of a list of stamps. The main thread and its helper both compare rows with the disk through this file.
import { lstatSync } from "node:fs"
import { fsPath } from "./paths.js"

/** Where each number lies in a row. `held` counts the rows that a folder holds, and `listing` is its `listingId`. */
export const column = { ctime: 0, mtime: 1, inode: 2, mode: 3, size: 4, held: 5, listing: 6 } as const

export const rowLength = 7

export const result = { none: 0, same: 1, changed: 2 } as const

/** One comparison of a list with the disk. The two threads share the memory of its arrays. */
export interface Comparing {
  readonly root: string
  /** Each starts with a slash, and a NUL stands between each two. */
  readonly pathList: string
  readonly numbers: Float64Array
  /** One `result` for each row. */
  readonly results: Uint8Array
}

export const compareRow = (path: string, numbers: Float64Array, row: number): number => {
  try {
    const [stats, at] = [lstatSync(fsPath(path)), row * rowLength]
    const isSame =
      stats.ctimeMs === numbers[at + column.ctime] &&
      stats.mtimeMs === numbers[at + column.mtime] &&
      stats.ino === numbers[at + column.inode] &&
      (stats.mode & 0o7777) === numbers[at + column.mode] &&
      (stats.size === numbers[at + column.size] || stats.isDirectory())
    return isSame ? result.same : result.changed
  } catch {
    // The scan then meets the same error, and deals with it.
    return result.changed
  }
}
