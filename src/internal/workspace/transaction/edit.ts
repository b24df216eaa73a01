import type { FileChange } from "../../core/request.js"
import { shortHash } from "./pack.js"

/** One change as the judge sees it. */
export interface Edit extends FileChange {
  readonly committed: boolean
  /** What its text does not show, such as a mode or the bytes of a binary file. */
  readonly identity: string
  /** For a new file that was moved here, its text in the old place. */
  readonly movedText?: string | undefined
}

/** A side that is `undefined` does not exist. */
export const editBetween = (path: string, pre: string | undefined, post: string | undefined): Edit => ({
  kind: pre === undefined ? "create" : post === undefined ? "delete" : "modify",
  path,
  pre,
  post,
  committed: false,
  identity: ""
})

// Git's test for a binary file, which `Evidence` uses too.
const sniffedBytes = 8000

/** A file that is binary, or was not read, counts as empty, and so is judged by its path. */
export const judgedText = (bytes: Buffer | undefined): string =>
  bytes === undefined || bytes.subarray(0, sniffedBytes).includes(0) ? "" : bytes.toString()

/** A moved file is shown to the judge as a change to the text that it had. */
export const asJudged = (edit: Edit): Edit =>
  edit.movedText === undefined ? edit : { ...edit, kind: "modify", pre: edit.movedText }

/** The same for two edits that the judge cannot tell apart. */
export const textKey = (edit: Edit): string => {
  const { kind, path, pre = "", post = "" } = asJudged(edit)
  return [kind, shortHash(pre), shortHash(post), path].join()
}

/** The same only for the very same change. */
export const approvalKey = (edit: Edit): string => `${edit.committed},${edit.identity},${textKey(edit)}`
