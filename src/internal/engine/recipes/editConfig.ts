import * as fs from "node:fs"
import { errorCode, Fault } from "../../core/fault.js"
import { readBytes } from "../runtime/files.js"

/** Thrown if the lock file exists. Another edit of the same file is under way, or was killed. */
export class BeingEdited extends Fault {}

/**
 * Replaces a file with the bytes that `edit` returns, if it returns any. As in git, the new content goes to a lock
 * file, which is then renamed over the file. A failed write therefore loses nothing, and two edits never overlap.
 */
export const editConfig = <A extends { readonly bytes?: Buffer }>(path: string, edit: (bytes: Buffer) => A): A => {
  // If the config is a link, its target is replaced, so that the link stays.
  const file = fs.realpathSync(path)
  fs.accessSync(file, fs.constants.W_OK)
  const lock = `${file}.lock`
  const descriptor = createLockFile(lock)
  let isReplaced = false
  try {
    const edited = edit(readBytes(file))
    if (edited.bytes === undefined) return edited
    const { mode, uid, gid } = fs.statSync(file)
    // Under sudo, the new file would otherwise belong to root.
    if (process.getuid?.() === 0) fs.fchownSync(descriptor, uid, gid)
    fs.fchmodSync(descriptor, mode)
    fs.writeFileSync(descriptor, edited.bytes)
    fs.fsyncSync(descriptor)
    fs.renameSync(lock, file)
    isReplaced = true
    return edited
  } finally {
    fs.closeSync(descriptor)
    if (!isReplaced) fs.unlinkSync(lock)
  }
}

const createLockFile = (lock: string): number => {
  try {
    return fs.openSync(lock, "wx", 0o600)
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error
    throw new BeingEdited(`${lock} exists; if no other "rule add" is running, delete it`)
  }
}
