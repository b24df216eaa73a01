// The engine's file access is synchronous: one trip through Node's thread pool costs more than a whole judgment.
import { appendFileSync, closeSync, constants, mkdirSync, openSync, readFileSync } from "node:fs"
import { dirname } from "node:path"
import { errorCode } from "../../core/fault.js"

/** Never waits for the writer of a named pipe, which no deadline could cut short. */
export const readBytes = (path: string | Buffer): Buffer => {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  try {
    return readFileSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

/** Writes one of the engine's own records, creating its folder when needed. */
export const writeRecord = (path: string, write: () => void): void => {
  try {
    try {
      write()
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error
      mkdirSync(dirname(path), { recursive: true })
      write()
    }
  } catch {
    // As in pdks, a record that cannot be written never changes an answer.
  }
}

/** One append, so lines from concurrent processes never interleave. */
export const appendLog = (path: string, lines: string): void => writeRecord(path, () => appendFileSync(path, lines))
