// The store has one private folder for each root, which is called its home. docs/formats.md lists what a home holds.
import * as fs from "node:fs"
import { homedir } from "node:os"
import { dirname, isAbsolute, join, resolve } from "node:path"
import { invalidInput } from "../../verbs/failures.js"
import { realPlace, unlessMissing } from "../service/files.js"
import { shortHash } from "./pack.js"

export const defaultStore = (): string => {
  const { POLYDEUKES_STORE: chosen, XDG_STATE_HOME: state = "" } = process.env
  return resolve(chosen || join(isAbsolute(state) ? state : join(homedir(), ".local/state"), "polydeukes-effect"))
}

export const homeIn = (store: string, root: string): string => join(store, `root-${shortHash(root)}`)

/** The home of a root, which must be a real path. Nothing is created. */
export const homeOf = (root: string, store: string | undefined): string => {
  const folder = realPlace(resolve(store ?? defaultStore()))
  if (root === "/" || `${folder}/`.startsWith(`${root}/`)) {
    throw invalidInput(`the store ${folder} lies inside the root: set POLYDEUKES_STORE to another folder`)
  }
  return homeIn(folder, root)
}

/** Makes a folder in a home. The home holds copies of secrets, so it must be this user's alone. */
export const makeFolderIn = (home: string, name: string): string => {
  const folder = `${home}/${name}`
  if (!fs.existsSync(folder)) fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  const stats = fs.lstatSync(home)
  if (!stats.isDirectory() || stats.uid !== process.getuid?.()) throw invalidInput(`${home} is not this user's folder`)
  if ((stats.mode & 0o077) !== 0) fs.chmodSync(home, 0o700)
  return folder
}

export const namesIn = (folder: string): Array<string> =>
  fs.existsSync(folder) ? (unlessMissing(() => fs.readdirSync(folder)) ?? []) : []

export const discard = (path: string): void => {
  if (fs.existsSync(path)) fs.rmSync(path, { recursive: true, force: true })
}

/** Replaces a file whole, so that a kill leaves the old one or the new one. */
export const writeWhole = (file: string, text: string): void => {
  const draft = `${dirname(file)}/.draft-${process.pid}`
  try {
    fs.writeFileSync(draft, text, { mode: 0o600 })
    fs.renameSync(draft, file)
  } catch (error) {
    discard(draft)
    throw error
  }
}

/** Appends one record. The line feed in front keeps it apart from a line that a full disk has cut short. */
export const appendLine = (file: string, record: unknown): void =>
  fs.appendFileSync(file, `\n${JSON.stringify(record)}\n`, { mode: 0o600 })

export const sizeOfFile = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0

/** The lines of a file from a byte offset on. A file that is not there has none. */
export const linesOfFile = (file: string, offset: number = 0): Array<string> => {
  const bytes = Buffer.allocUnsafe(Math.max(0, sizeOfFile(file) - offset))
  const descriptor = bytes.length === 0 ? undefined : unlessMissing(() => fs.openSync(file, "r"))
  if (descriptor === undefined) return []
  try {
    const length = fs.readSync(descriptor, bytes, 0, bytes.length, offset)
    return bytes.toString("utf8", 0, length).split("\n").filter(Boolean)
  } finally {
    fs.closeSync(descriptor)
  }
}
