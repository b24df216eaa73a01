// A file name need not be UTF-8, so the paths of a snapshot are Latin-1 strings, with one character for each byte.
import { closeSync, constants, lstatSync, openSync, readFileSync, type Stats } from "node:fs"
import { unlessMissing } from "../service/files.js"

const beyondAscii = /[\u0080-\uffff]/

/** Turns ordinary text into a path of bytes. */
export const bytePath = (text: string): string => Buffer.from(text).toString("latin1")

/** A path of bytes as rules and people read it. */
export const readablePath = (path: string): string =>
  beyondAscii.test(path) ? Buffer.from(path, "latin1").toString() : path

/** A path of bytes as `node:fs` takes it. */
export const fsPath = (path: string): string | Buffer => (beyondAscii.test(path) ? Buffer.from(path, "latin1") : path)

export const joined = (folder: string, name: string): string =>
  folder === "" || name === "" ? folder + name : `${folder}/${name}`

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")))

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1)

export const isAtOrBelow = (path: string, folder: string): boolean =>
  folder === "" || path === folder || path.startsWith(`${folder}/`)

/** Whether a relative path names something strictly inside its starting folder. */
export const staysInside = (path: string): boolean => path !== "" && !/^\.\.(\/|$)/.test(path)

const quietly = { throwIfNoEntry: false } as const

export const statOf = (path: string): Stats | undefined => unlessMissing(() => lstatSync(fsPath(path), quietly))

/** Follows no link, and does not wait if a named pipe has just taken the file's place. */
export const readPlainFile = (path: string): Buffer => {
  const descriptor = openSync(fsPath(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    return readFileSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}
