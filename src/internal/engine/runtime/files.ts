// The engine's file access is synchronous: one trip through Node's thread pool costs more than a whole judgment.
import { closeSync, constants, fstatSync, mkdirSync, openSync, readFileSync, readSync, writeSync } from "node:fs"
import { dirname } from "node:path"
import { errorCode } from "../../core/fault.js"

const { O_APPEND, O_CREAT, O_NONBLOCK, O_RDONLY, O_WRONLY } = constants

/** Never waits for the other end of a named pipe, which no deadline could cut short. */
const withFile = <A>(path: string | Buffer, flags: number, use: (descriptor: number) => A): A => {
  const descriptor = openSync(path, flags | O_NONBLOCK)
  try {
    return use(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export const readBytes = (path: string | Buffer): Buffer =>
  withFile(path, O_RDONLY, (descriptor) => readFileSync(descriptor))

let scratch: Buffer | undefined

const scratchBuffer = (): Buffer => (scratch ??= Buffer.allocUnsafeSlow(1024 * 1024))

/** Reads a file piece by piece. A piece is overwritten by the next. */
export const readChunks = (path: string | Buffer, take: (chunk: Buffer) => void): void =>
  withFile(path, O_RDONLY, (descriptor) => {
    const buffer = scratchBuffer()
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      take(buffer.subarray(0, size))
    }
  })

/** Git calls a file binary if it has a NUL among this many first bytes. */
export const sniffedBytes = 8000

export const startsAsBinary = (path: string | Buffer): boolean =>
  withFile(path, O_RDONLY, (descriptor) => {
    const start = scratchBuffer().subarray(0, sniffedBytes)
    return start.subarray(0, readSync(descriptor, start)).includes(0)
  })

/** Gives `known` itself if the file still holds those bytes, which takes fewer system calls to find out. */
export const rereadBytes = (path: string, known: Buffer | undefined): Buffer => {
  if (known === undefined) return readBytes(path)
  const buffer = known.length < scratchBuffer().length ? scratchBuffer() : Buffer.allocUnsafe(known.length + 1)
  const size = withFile(path, O_RDONLY, (descriptor) => readSync(descriptor, buffer, 0, known.length + 1, null))
  return known.compare(buffer, 0, size) === 0 ? known : readBytes(path)
}

/** What `work` gives, or `undefined` if a system call fails. */
export const unlessUnreadable = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch (error) {
    if (errorCode(error) === undefined) throw error
    return undefined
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

const byteAt = (path: string, position: number): number | undefined =>
  unlessUnreadable(() =>
    withFile(path, O_RDONLY, (descriptor) => {
      const byte = Buffer.alloc(1)
      return readSync(descriptor, byte, 0, 1, position) === 1 ? byte[0] : undefined
    })
  )

/** Whether a log of this size ends in a line that was cut, as by a full disk. */
const isCut = (path: string, descriptor: number, size: number): boolean => {
  if (size === 0 || (byteAt(path, size - 1) ?? 10) === 10) return false
  // Another process may be midway through its line. An empty write waits for it.
  writeSync(descriptor, Buffer.alloc(0))
  return fstatSync(descriptor).size === size
}

/** Where the last whole append ended. A log that still ends there need not be read. */
let lastEnd = { path: "", inode: 0, size: 0 }

/** One append, so lines from concurrent processes never interleave. They always start on a line of their own. */
export const appendLog = (path: string, lines: string): void =>
  writeRecord(path, () =>
    withFile(path, O_WRONLY | O_APPEND | O_CREAT, (descriptor) => {
      const { ino: inode, size } = fstatSync(descriptor)
      const isAsLeft = lastEnd.size === size && lastEnd.inode === inode && lastEnd.path === path
      const text = !isAsLeft && isCut(path, descriptor, size) ? `\n${lines}` : lines
      writeSync(descriptor, text)
      lastEnd = { path, inode, size: size + Buffer.byteLength(text) }
    })
  )
