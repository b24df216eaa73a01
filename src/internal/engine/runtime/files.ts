// The engine's file access is synchronous: one trip through Node's thread pool costs more than a whole judgment.
import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  writeSync
} from "node:fs"
import { dirname } from "node:path"
import { errorCode } from "../../core/fault.js"
import { lazy } from "../../core/lazy.js"
import { isBinary, sniffedBytes } from "../../core/text.js"

const { O_APPEND, O_CREAT, O_NONBLOCK, O_RDONLY, O_WRONLY } = constants

/** The mode of logs and other records. They can quote the project's files, so only their owner may read them. */
export const recordMode = 0o600

/** Opens the file without blocking. Opening a named pipe would otherwise wait, and no deadline could stop that. */
const withFile = <A>(path: string | Buffer, flags: number, use: (descriptor: number) => A): A => {
  const descriptor = openSync(path, flags | O_NONBLOCK, recordMode)
  try {
    return use(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export const readBytes = (path: string | Buffer): Buffer =>
  withFile(path, O_RDONLY, (descriptor) => readFileSync(descriptor))

/** One buffer serves every read, to save allocating one on each check. Nothing in it is used after a call returns. */
const scratchBuffer = lazy(() => Buffer.allocUnsafeSlow(1024 * 1024))

/** Reads a file in chunks. All chunks share one buffer, so `take` must not keep a chunk. */
export const readChunks = (path: string | Buffer, take: (chunk: Buffer) => void): void =>
  withFile(path, O_RDONLY, (descriptor) => {
    const buffer = scratchBuffer()
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      take(buffer.subarray(0, size))
    }
  })

export const startsAsBinary = (path: string | Buffer): boolean =>
  withFile(path, O_RDONLY, (descriptor) => {
    const start = scratchBuffer().subarray(0, sniffedBytes)
    return isBinary(start.subarray(0, readSync(descriptor, start)))
  })

/**
 * Reads a file again. If it still holds the bytes of `known`, the result is `known` itself. Confirming that takes fewer
 * system calls than a fresh read.
 */
export const rereadBytes = (path: string, known: Buffer | undefined): Buffer => {
  if (known === undefined) return readBytes(path)
  const buffer = known.length < scratchBuffer().length ? scratchBuffer() : Buffer.allocUnsafe(known.length + 1)
  const size = withFile(path, O_RDONLY, (descriptor) => readSync(descriptor, buffer, 0, known.length + 1, null))
  return known.compare(buffer, 0, size) === 0 ? known : readBytes(path)
}

/** Returns the result of `work`, or `undefined` if a system call in it fails. */
export const unlessUnreadable = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch (error) {
    if (errorCode(error) === undefined) throw error
    return undefined
  }
}

export const realPathOf = (path: string): string | undefined => unlessUnreadable(() => realpathSync.native(path))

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

const byteAt = (path: string, position: number): number | undefined =>
  unlessUnreadable(() =>
    withFile(path, O_RDONLY, (descriptor) => {
      const byte = Buffer.alloc(1)
      return readSync(descriptor, byte, 0, 1, position) === 1 ? byte[0] : undefined
    })
  )

/** Whether the log ends in an unfinished line. A full disk can leave one. */
const isCut = (path: string, descriptor: number): boolean => {
  const { size } = fstatSync(descriptor)
  if (size === 0 || (byteAt(path, size - 1) ?? 10) === 10) return false
  // Another process may be in the middle of writing that line. An empty write waits until it has finished.
  writeSync(descriptor, Buffer.alloc(0))
  return fstatSync(descriptor).size === size
}

/** Appends in one write, so that lines from concurrent processes never interleave. They always start on a new line. */
export const appendLog = (path: string, lines: string): void =>
  writeRecord(path, () =>
    withFile(path, O_WRONLY | O_APPEND | O_CREAT, (descriptor) => {
      writeSync(descriptor, isCut(path, descriptor) ? `\n${lines}` : lines)
    })
  )
