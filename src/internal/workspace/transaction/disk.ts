// A file name need not be UTF-8, so the paths in this folder are Latin-1 strings, with one character for each byte.
import { closeSync, constants, lstatSync, openSync, readFileSync, renameSync, type Stats, writeFileSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { setImmediate } from "node:timers/promises"
import { errorCode } from "../../core/fault.js"
import type { NoAnswer } from "../../core/outcome.js"

const beyondAscii = /[\u0080-\uffff]/

/** Turns ordinary text into a path of bytes. */
export const bytePath = (text: string): string => Buffer.from(text).toString("latin1")

/** A path of bytes as rules and people read it. */
export const readablePath = (path: string): string =>
  beyondAscii.test(path) ? Buffer.from(path, "latin1").toString() : path

/** A path of bytes as `node:fs` takes it. */
export const onDisk = (path: string): string | Buffer => (beyondAscii.test(path) ? Buffer.from(path, "latin1") : path)

export const joined = (folder: string, name: string): string =>
  folder === "" || name === "" ? folder + name : `${folder}/${name}`

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")))

export const isAtOrBelow = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`)

/** Why a transaction cannot go on. It becomes Unjudged. */
export class Obstacle extends Error {
  constructor(
    readonly kind: NoAnswer["kind"],
    reason: string
  ) {
    super(reason)
  }
}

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

const quietly = { throwIfNoEntry: false } as const

export const statOf = (path: string): Stats | undefined => unlessMissing(() => lstatSync(onDisk(path), quietly))

const readAtOnceBytes = 1024 * 1024

/** Follows no link, and does not wait if a named pipe has just taken the file's place. */
export const readPlainFile = (path: string, size: number): Buffer | Promise<Buffer> => {
  const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
  if (size > readAtOnceBytes) return readFile(onDisk(path), { flag })
  const descriptor = openSync(onDisk(path), flag)
  try {
    return readFileSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

/** Replaces one of the store's own files whole, so that a kill leaves the old one or the new one. */
export const writeWhole = (file: string, value: unknown): void => {
  writeFileSync(`${file}.draft`, JSON.stringify(value), { mode: 0o600 })
  renameSync(`${file}.draft`, file)
}

// File access here is synchronous, which is several times faster than the thread pool, so long loops take pauses.
const sliceMs = 8

let sliceStart = 0

export const isPauseDue = (): boolean => performance.now() - sliceStart > sliceMs

export const pause = async (): Promise<void> => {
  await setImmediate()
  sliceStart = performance.now()
}
