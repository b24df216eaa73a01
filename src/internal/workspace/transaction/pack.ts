// One append-only file holds all that a checkpoint saves. A file for each saved file would be many times slower.
import { createHash } from "node:crypto"
import { closeSync, constants, fstatSync, openSync, readSync, writeSync } from "node:fs"
import { isPauseDue, Obstacle, pause } from "./disk.js"

/** Where some bytes lie in a pack, and how to tell that they are intact. */
export type Slot = readonly [offset: number, length: number, hash: string]

export interface Pack {
  readonly size: () => number
  /** Changes whenever anything writes to the file. */
  readonly stamp: () => string
  /** Gives the offset. */
  readonly append: (bytes: Buffer) => number
  readonly read: (slot: Slot) => Buffer
  readonly close: () => void
}

const hashLength = 22

export const shortHash = (content: Buffer | string): string =>
  createHash("sha256").update(content).digest("base64url").slice(0, hashLength)

const chunkBytes = 1024 * 1024

/** The same as `shortHash`, without holding up the event loop for a large file. */
export const hashInChunks = async (bytes: Buffer): Promise<string> => {
  const hash = createHash("sha256")
  for (let start = 0; start < bytes.length; start += chunkBytes) {
    hash.update(bytes.subarray(start, start + chunkBytes))
    if (isPauseDue()) await pause()
  }
  return hash.digest("base64url").slice(0, hashLength)
}

/** The file stays open, so an action that deletes the store can still be undone. */
export const openPack = (file: string): Pack => {
  const descriptor = openSync(file, constants.O_RDWR | constants.O_CREAT, 0o600)
  let size = fstatSync(descriptor).size
  return {
    size: () => size,
    stamp: () => {
      const stats = fstatSync(descriptor)
      return `${stats.ino}:${stats.size}:${stats.mtimeMs}`
    },
    append: (bytes) => {
      const offset = size
      for (let done = 0; done < bytes.length;) {
        done += writeSync(descriptor, bytes, done, bytes.length - done, offset + done)
      }
      size += bytes.length
      return offset
    },
    read: ([offset, length, hash]) => {
      const bytes = Buffer.allocUnsafe(length)
      const isIntact = readSync(descriptor, bytes, 0, length, offset) === length && shortHash(bytes) === hash
      if (!isIntact) throw new Obstacle("InvalidOutput", `the saved copies in ${file} are damaged`)
      return bytes
    },
    close: () => closeSync(descriptor)
  }
}
