// Carries announced writes to the open transactions of this user, in any process. Each has a file in one folder under
// the temporary folder, whatever its store. While none is open the folder is not there, and a check pays one look.
import {
  closeSync,
  constants,
  existsSync,
  lstatSync,
  openSync,
  readFileSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, relative, resolve } from "node:path"
import type { FileChange } from "../../core/request.js"
import { useAnnouncer } from "../../verbs/guardedWrites.js"
import { isMissing, unlessMissing } from "./disk.js"
import { inheritedIds } from "./enclosing.js"
import { shortHash } from "./pack.js"
import { makePrivateFolder, namesIn, realPlace } from "./store.js"

export interface Notice extends FileChange {
  /** The transactions whose action made the check. */
  readonly within: ReadonlyArray<string>
  /** It was checked before the transaction opened, and may have been written by then, or never. */
  readonly isEarly: boolean
}

export const noticeFolder = (): string => `${tmpdir()}/polydeukes-effect-${process.getuid?.()}`

export const noticeFile = (root: string, id: string): string => `${noticeFolder()}/${shortHash(root)}.${id}`

interface Announced {
  readonly repoRoot: string
  readonly changes: ReadonlyArray<FileChange>
  readonly within: ReadonlyArray<string>
  readonly at: number
  readonly told: Array<string>
}

const [recentCount, recentMs] = [16, 30_000]

let recent: Array<Announced> = []

const appendToExisting = (file: string, text: string): void => {
  const descriptor = openSync(file, constants.O_WRONLY | constants.O_APPEND)
  try {
    writeFileSync(descriptor, text)
  } finally {
    closeSync(descriptor)
  }
}

const deliver = (announced: ReadonlyArray<Announced>, isEarly: boolean): void => {
  const folder = noticeFolder()
  if (!existsSync(folder)) return
  try {
    if (lstatSync(folder).uid !== process.getuid?.()) return
    const open = namesIn(folder)
    for (const { repoRoot, changes, within, told } of announced) {
      const root = realPlace(resolve(repoRoot))
      const key = shortHash(root)
      for (const name of open.filter((each) => each.startsWith(key) && !told.includes(each))) {
        const lines = changes.map((change) => {
          const path = relative(root, realPlace(resolve(root, change.path)))
          return `\n${JSON.stringify({ ...change, path, within: [...inheritedIds(), ...within], isEarly })}\n`
        })
        told.push(name)
        unlessMissing(() => appendToExisting(`${folder}/${name}`, lines.join("")))
      }
    }
  } catch {
    // A notice that cannot be written must not change a verdict. If its write is then undone, it is still kept.
  }
}

const repeat = (): void => {
  if (recent.length === 0) return
  recent = recent.filter(({ at }) => performance.now() - at < recentMs)
  deliver(recent, true)
}

/** From now on, this process tells open transactions of its Upheld writes. */
export const shareGuardedWrites = (): void =>
  useAnnouncer({
    announce: (repoRoot, changes, within) => {
      const announced = { repoRoot, changes, within, at: performance.now(), told: [] }
      if (recent.push(announced) > recentCount) recent.shift()
      deliver([announced], false)
    },
    repeat
  })

export const openNotices = (file: string): void => {
  try {
    makePrivateFolder(dirname(file))
    writeFileSync(file, "", { mode: 0o600 })
  } catch (error) {
    // Another transaction has just closed, and removed the empty folder.
    if (isMissing(error) && existsSync(tmpdir())) return openNotices(file)
    throw error
  }
  repeat()
}

export const closeNotices = (file: string): void => {
  rmSync(file, { force: true })
  try {
    rmdirSync(dirname(file))
  } catch {
    // Another transaction is open.
  }
}

export type Notices = ReadonlyMap<string, ReadonlyArray<Notice>>

/** The returned function gives the notices so far, by path. It reads the file again only if that has grown. */
export const noticeReader = (file: string): (() => Notices) => {
  let known = { size: 0, notices: new Map<string, Array<Notice>>() }
  return () => {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) <= known.size) return known.notices
    const bytes = readFileSync(file)
    known = { size: bytes.length, notices: new Map() }
    for (const line of bytes.toString().split("\n").filter(Boolean)) {
      try {
        const notice = JSON.parse(line) as Notice
        known.notices.set(notice.path, [...(known.notices.get(notice.path) ?? []), notice])
      } catch {
        // The line is still being written, or its writer was killed. Either way the write has not begun.
      }
    }
    return known.notices
  }
}
