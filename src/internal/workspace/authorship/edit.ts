// A change that the judge is shown.
import { maxBytes } from "../../core/limits.js"
import type { FileChange } from "../../core/request.js"
import { judgedText } from "../../core/text.js"
import { tooLarge } from "../../verbs/failures.js"
import type { Content } from "../snapshot/compare.js"
import type { Coverage } from "../snapshot/coverage.js"
import { readablePath } from "../snapshot/paths.js"
import { shortHash } from "../store/pack.js"

/** One version of a file. Its text is read only when it is needed, so that a large change need not fit in memory. */
export interface Side {
  /** Tells apart what the text does not show, such as a mode or the bytes of a binary file. */
  readonly id: string
  readonly text: () => string
}

export interface Edit {
  /** The path that rules see, as ordinary text. */
  readonly path: string
  /** The path, in bytes, of the file that changed. It differs from `path` behind a link, for example. */
  readonly origin: string
  readonly source: "disk" | "index" | "commit" | "setting"
  readonly commit?: string | undefined
  readonly before: Side | undefined
  readonly after: Side | undefined
  /** For a new file that was moved here, its version in the old place. */
  readonly movedFrom?: Side | undefined
  /** The edit takes an uncommitted change back, and leaves the version that `HEAD` has. */
  readonly isBackToHead?: boolean | undefined
  /** The file on disk is now as a commit has it, which the step has made or moved to. */
  readonly isCommitted?: boolean | undefined
  readonly isIgnored?: boolean | undefined
}

export const editOf = (
  source: Edit["source"],
  origin: string,
  before: Side | undefined,
  after: Side | undefined
): Edit => {
  return { path: readablePath(origin), origin, source, before, after }
}

export const sideWithText = (text: string, id: string = ""): Side => ({ id, text: () => text })

export interface TextLimits {
  readonly coverage: Coverage
  readonly maxFileBytes: number
}

/** A binary file is judged by its path, and so is a large one unless a rule would read it. */
export const sideOfContent = (content: Content | undefined, path: string, limits: TextLimits): Side | undefined => {
  if (content === undefined || content.kind === "folder") return undefined
  const text = (): string => {
    if (content.kind !== "file") return readablePath(content.content)
    if (content.size > limits.maxFileBytes && !limits.coverage.isTextRead(readablePath(path))) return ""
    const read = judgedText(content.bytes() ?? Buffer.alloc(0))
    if (read.length > maxBytes) throw tooLarge(`${readablePath(path)}, which a rule reads,`)
    return read
  }
  return { id: `${content.kind} ${content.mode} ${content.size} ${content.content}`, text }
}

export const kindOf = ({ before, after }: Pick<Edit, "before" | "after">): FileChange["kind"] =>
  before === undefined ? "create" : after === undefined ? "delete" : "modify"

/** Reads the texts. A moved file is shown as a change to the text that it had. */
export const fileChangeOf = ({ path, before, after, movedFrom = before }: Edit): FileChange => ({
  kind: kindOf({ before: movedFrom, after }),
  path,
  pre: movedFrom?.text(),
  post: after?.text()
})

/** A key that is equal for two changes with the same kind, path and texts. */
export const textKey = ({ kind, path, pre = "", post = "" }: FileChange): string =>
  [kind, shortHash(pre), shortHash(post), path].join()

/** A key for a person's approval. It is equal only if the source, the path and both versions are the same. */
export const approvalKey = (edit: Edit): string => [edit.source, edit.before?.id, edit.after?.id, edit.path].join()
