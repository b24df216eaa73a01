// Writes a file so that a failure, such as a full disk, leaves everything as it was.
import { randomBytes } from "node:crypto"
import * as fs from "node:fs"
import { dirname, join } from "node:path"
import { errorCode } from "../core/fault.js"

/** These codes mean that the folder accepts no new file, the owner cannot be kept, or the file is a mount point. */
const forbidsRenaming = ["EACCES", "EPERM", "EROFS", "EBUSY", "EINVAL"]

const using = (descriptor: number, work: (descriptor: number) => void): void => {
  try {
    work(descriptor)
  } finally {
    fs.closeSync(descriptor)
  }
}

/** The file is replaced in one step, so not even a killed process leaves half of it. */
const writeByRenaming = (file: string, bytes: Uint8Array, old: fs.Stats | undefined): void => {
  const draft = join(dirname(file), `.polydeukes-${randomBytes(6).toString("hex")}.tmp`)
  const opened = fs.openSync(draft, "wx", old === undefined ? 0o666 : 0o600)
  try {
    using(opened, (descriptor) => {
      fs.writeFileSync(descriptor, bytes)
      if (old !== undefined) {
        fs.fchownSync(descriptor, old.uid, old.gid)
        fs.fchmodSync(descriptor, old.mode & 0o7777)
      }
      // Some file systems report a full disk only when the file is synced.
      fs.fsyncSync(descriptor)
    })
    fs.renameSync(draft, file)
  } catch (error) {
    fs.rmSync(draft, { force: true })
    throw error
  }
}

/**
 * Overwrites the file without replacing its inode. The file grows first, so a full disk is noticed before any old byte
 * is touched.
 */
const writeInPlace = (file: string, bytes: Uint8Array): void =>
  using(fs.openSync(file, "r+"), (descriptor) => {
    const old = fs.readFileSync(descriptor)
    const writeFrom = (source: Uint8Array, at: number, end: number): number =>
      fs.writeSync(descriptor, source, at, end - at, at)
    const overlap = Math.min(old.length, bytes.length)
    let overwritten = 0
    try {
      for (let at = overlap; at < bytes.length;) at += writeFrom(bytes, at, bytes.length)
      while (overwritten < overlap) overwritten += writeFrom(bytes, overwritten, overlap)
      fs.ftruncateSync(descriptor, bytes.length)
    } catch (error) {
      if (bytes.length > old.length) fs.ftruncateSync(descriptor, old.length)
      for (let at = 0; at < overwritten;) at += writeFrom(old, at, overwritten)
      throw error
    }
  })

const overwrite = (file: string, bytes: Uint8Array, old: fs.Stats): void => {
  // The permission is checked here, because a rename would also replace a read-only file.
  fs.accessSync(file, fs.constants.W_OK)
  if (!old.isFile()) return fs.writeFileSync(file, bytes)
  // A rename would separate the file from its other hard links.
  if (old.nlink > 1) return writeInPlace(file, bytes)
  try {
    writeByRenaming(file, bytes, old)
  } catch (error) {
    if (!forbidsRenaming.includes(errorCode(error) ?? "")) throw error
    writeInPlace(file, bytes)
  }
}

const create = (file: string, bytes: Uint8Array): void => {
  const missing: Array<string> = []
  for (let folder = dirname(file); !fs.existsSync(folder); folder = dirname(folder)) missing.push(folder)
  try {
    fs.mkdirSync(dirname(file), { recursive: true })
    writeByRenaming(file, bytes, undefined)
  } catch (error) {
    for (const folder of missing) if (fs.existsSync(folder) && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder)
    throw error
  }
}

/** `file` must be absolute, with its links resolved. A failure throws the system's error. */
export const replaceFile = (file: string, content: string): void => {
  const old = fs.statSync(file, { throwIfNoEntry: false })
  if (old === undefined) create(file, Buffer.from(content))
  else overwrite(file, Buffer.from(content), old)
}
