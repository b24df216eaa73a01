// What the guarded writes to one file mean for its verdict and for its undo.
import { type Edit, editBetween } from "./edit.js"
import { madeOn } from "./merge.js"
import type { Notice } from "./notices.js"

/** The text of a file, or `undefined` where there is no file. */
export type FileText = string | undefined

/** Whether something other than the action of transaction `id` is known to have made the write. */
export const isTrusted = (id: string, { stage, within }: Notice): boolean => stage !== "checked" && !within.includes(id)

/**
 * The writes that were made, given what the file holds `now`. One that was only checked counts if its text is there,
 * or if a later write started from it.
 */
export const writesMade = (notices: ReadonlyArray<Notice>, now: FileText): Array<Notice> => {
  const made: Array<Notice> = []
  let text = now
  for (const notice of notices.toReversed()) {
    const hasBegun = notice.stage === "landed" || (notice.stage === "writing" && notice.pre !== now)
    if (!hasBegun && notice.post !== text) continue
    made.unshift(notice)
    text = notice.pre
  }
  return made
}

/** What a write found, where `last` is the text before it. A deletion need not say. */
const foundBy = (write: Notice, last: FileText): FileText => (write.kind === "create" ? undefined : (write.pre ?? last))

/** The steps from `pre` to `post` that none of the writes explains. */
export const stepsAround = (
  path: string,
  pre: FileText,
  post: FileText,
  writes: ReadonlyArray<Notice>
): Array<Edit> => {
  const steps: Array<Edit> = []
  let text = pre
  for (const write of writes) {
    const found = foundBy(write, text)
    // A write that landed just before the checkpoint has nothing to explain.
    if (found !== text && write.post !== text) steps.push(editBetween(path, text, found))
    text = write.post
  }
  return text === post ? steps : [...steps, editBetween(path, text, post)]
}

/** The file as the writes would have left it, without those that started from a change of the action's. */
export const replayed = (
  start: FileText,
  writes: ReadonlyArray<Notice>
): { readonly text: FileText; readonly isWhole: boolean } => {
  let text = start
  let isWhole = true
  for (const write of writes) {
    if (foundBy(write, text) === text) text = write.post
    else isWhole &&= write.post === text
  }
  return { text, isWhole }
}

/**
 * The file with every write, and as little of the action's change as can be parted from them. No check has seen this
 * text, since the action's change may be what made a write Upheld.
 */
export const merged = async (start: FileText, writes: ReadonlyArray<Notice>): Promise<FileText> => {
  let text = start
  for (const write of writes) {
    const found = foundBy(write, text)
    if (text === undefined || found === undefined || write.post === undefined) text = write.post
    else if (write.post !== text)
      text = found === text ? write.post : ((await madeOn(text, found, write.post)) ?? write.post)
  }
  return text
}
