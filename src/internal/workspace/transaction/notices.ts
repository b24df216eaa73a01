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
import { isDeepStrictEqual } from "node:util"
import type { FileChange } from "../../core/request.js"
import { useAnnouncer, type Writes } from "../../verbs/guardedWrites.js"
import { isMissing, unlessMissing } from "./disk.js"
import { judgedText } from "./edit.js"
import { inheritedIds } from "./enclosing.js"
import { shortHash } from "./pack.js"
import { makePrivateFolder, namesIn, realPlace } from "./store.js"

export interface Notice extends FileChange {
  /** The transactions whose action made the check. */
  readonly within: ReadonlyArray<string>
  /** What was only `checked` or `approved` may never be written. A write that ended and did not land is `dropped`. */
  readonly stage: "checked" | "approved" | "writing" | "landed" | "dropped"
}

export const noticeFolder = (): string => `${tmpdir()}/polydeukes-effect-${process.getuid?.()}`

export const noticeFile = (root: string, id: string): string => `${noticeFolder()}/${shortHash(root)}.${id}`

interface Announced extends Writes, Pick<Notice, "within" | "stage"> {
  readonly at: number
  /** The changes that were on disk before they were made, and so are someone else's. */
  readonly skips: Set<FileChange>
}

const [recentCount, recentMs] = [16, 30_000]

/** The writes that a transaction which opens now may yet see land. */
let recent: Array<Announced> = []

const appendToExisting = (file: string, text: string): void => {
  const descriptor = openSync(file, constants.O_WRONLY | constants.O_APPEND)
  try {
    writeFileSync(descriptor, text)
  } finally {
    closeSync(descriptor)
  }
}

/** Whether the file is as the change leaves it. */
const isOnDisk = (root: string, { path, post }: FileChange): boolean => {
  const file = resolve(root, path)
  const stats = unlessMissing(() => statSync(file))
  return post === undefined ? stats === undefined : stats?.isFile() === true && judgedText(readFileSync(file)) === post
}

const deliver = ({ repoRoot, changes, within, stage, skips }: Announced, only?: string): void => {
  const folder = noticeFolder()
  if (changes.length === 0 || !existsSync(folder)) return
  try {
    const root = realPlace(resolve(repoRoot))
    const prefix = `${shortHash(root)}.`
    const open = namesIn(folder)
      .filter((name) => name.startsWith(prefix))
      .map((name) => `${folder}/${name}`)
      .filter((file) => (only ?? file) === file)
    if (open.length === 0 || lstatSync(folder).uid !== process.getuid?.()) return
    const lines = changes.map((change) => {
      const isThere = isOnDisk(root, change)
      if (isThere && stage !== "landed" && change.pre !== change.post) skips.add(change)
      if (skips.has(change)) return ""
      const notice: Notice = {
        ...change,
        path: relative(root, realPlace(resolve(root, change.path))),
        within: [...inheritedIds(), ...within],
        stage: stage === "landed" && !isThere ? "dropped" : stage
      }
      return `\n${JSON.stringify(notice)}\n`
    })
    for (const file of open) unlessMissing(() => appendToExisting(file, lines.join("")))
  } catch {
    // A notice that cannot be written must not change a verdict. If its write is then undone, it is still kept.
  }
}

const announce = (writes: Writes, within: ReadonlyArray<string>, stage: Notice["stage"]): Announced => {
  const announced = { ...writes, within, stage, at: performance.now(), skips: new Set<FileChange>() }
  if (stage !== "checked") recent = recent.filter(({ changes }) => !isDeepStrictEqual(changes, writes.changes))
  if (recent.push(announced) > recentCount) recent.shift()
  deliver(announced)
  return announced
}

const end = (announced: Announced): void => {
  recent = recent.filter((other) => other !== announced)
  deliver({ ...announced, stage: "landed" })
}

/** One that is not on disk may be another root's, which is still to be made. */
const confirm = (announced: Announced): void => {
  try {
    if (announced.changes.every((change) => isOnDisk(announced.repoRoot, change))) end(announced)
  } catch {
    // A file that cannot be read is not known to have landed, so an open transaction judges it.
  }
}

/** From now on, this process tells open transactions of its Upheld writes. */
export const shareGuardedWrites = (): void =>
  useAnnouncer({
    permitted: announce,
    writing: (writes, within) => {
      const announced = announce(writes, within, "writing")
      return () => end(announced)
    },
    confirm: () => {
      const latest = new Map(recent.map((announced) => [announced.repoRoot, announced]))
      for (const announced of latest.values()) if (announced.stage !== "writing") confirm(announced)
    }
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
  recent = recent.filter(({ at }) => performance.now() - at < recentMs)
  for (const announced of recent) deliver(announced, file)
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
        // A later stage of a write takes the place of the earlier ones.
        const isEarlier = ({ stage, pre, post }: Notice): boolean =>
          pre === notice.pre &&
          post === notice.post &&
          stage !== "landed" &&
          (stage === "checked" || notice.stage !== "checked")
        const others = (known.notices.get(notice.path) ?? []).filter((other) => !isEarlier(other))
        known.notices.set(notice.path, notice.stage === "dropped" ? others : [...others, notice])
      } catch {
        // The line is still being written, or its writer was killed. Either way the write has not begun.
      }
    }
    return known.notices
  }
}
