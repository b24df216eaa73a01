// Reads names from git's index without starting git, which takes several times as long. `man gitformat-index` describes
// the format.
import { readdirSync } from "node:fs"
import { readBytes, unlessUnreadable } from "../../engine/runtime/files.js"
import { textOfFile } from "../service/files.js"
import { readablePath } from "../snapshot/paths.js"
import type { RepositoryPlace } from "../store/format.js"

const [headerBytes, modeAt, hashAt] = [12, 24, 40]

/** Where the name of the entry at this offset begins. One of the entry's flags says that it has more flags. */
const nameAt = (index: Buffer, entry: number, hashBytes: number): number => {
  const flags = entry + hashAt + hashBytes
  return flags + (index[flags]! & 0x40 ? 4 : 2)
}

/**
 * Searching for the mode's bytes is many times as fast as stepping through the entries. A chance match adds a name
 * that is not on the disk.
 */
const searchNames = (index: Buffer, hashBytes: number, mode: number): Array<string> => {
  const [names, sought] = [[] as Array<string>, Buffer.from([mode >> 8, 0])]
  for (let at = index.indexOf(sought); at >= 0; at = index.indexOf(sought, at + 1)) {
    const entry = at - modeAt - 2
    if ((entry - headerBytes) % 8 !== 0 || entry < 0 || index.readUInt32BE(entry + modeAt) !== mode) continue
    const start = nameAt(index, entry, hashBytes)
    names.push(index.toString("utf8", start, index.indexOf(0, start)))
  }
  return names
}

/** In version 4, a name begins with a number, which says how much to drop from the end of the name before it. */
const decodeNames = (index: Buffer, hashBytes: number, mode: number): Array<string> => {
  const names: Array<string> = []
  for (let [entry, left, name] = [headerBytes, index.readUInt32BE(8), ""]; left > 0; left--) {
    let start = nameAt(index, entry, hashBytes)
    let dropped = index[start]! & 127
    while (index[start++]! & 128) dropped = ((dropped + 1) << 7) | (index[start]! & 127)
    const end = index.indexOf(0, start)
    if (end < 0) break
    name = name.slice(0, name.length - dropped) + index.toString("latin1", start, end)
    if (index.readUInt32BE(entry + modeAt) === mode) names.push(readablePath(name))
    entry = end + 1
  }
  return names
}

/** The absolute paths of the entries that have this mode. */
export const pathsInIndex = ({ top, gitFolder, sharedFolder }: RepositoryPlace, mode: number): Array<string> => {
  const hashBytes = /^\s*objectformat\s*=\s*sha256/im.test(textOfFile(`${sharedFolder}/config`)) ? 32 : 20
  // A split index keeps most of its entries in a second file.
  const files = readdirSync(gitFolder).filter((name) => /^(index|sharedindex\.\w+)$/.test(name))
  return files
    .flatMap((name) => unlessUnreadable(() => [readBytes(`${gitFolder}/${name}`)]) ?? [])
    .filter((index) => index.length > headerBytes)
    .flatMap((index) => (index[7] === 4 ? decodeNames : searchNames)(index, hashBytes, mode))
    .filter((name) => name !== "")
    .map((name) => `${top}/${name}`)
}
