// A block is the part of a patch that changes one file. This file turns a block into the tool calls that it stands for.
import type { FileChange } from "../../core/request.js"
import type { ProposedCall } from "../judge/input.js"
import type { ChangedLines } from "./lines.js"
import { headerNames, type SideLine } from "./paths.js"
import { ensureFromRepository, pathsNamed, withoutPrefix } from "./prefixes.js"
import { refusePatch, showLine } from "./refusal.js"

export interface Block {
  /** The text that follows `diff --git` on the block's first line. */
  header?: string
  old?: SideLine
  new?: SideLine
  /** `source` and `target` are the names on the `rename` or `copy` lines. They have no `a/` or `b/` prefix. */
  source?: string
  target?: string
  isCopy?: boolean
  created?: boolean
  deleted?: boolean
  binary?: boolean
  /** The new version of a binary file, as `--binary` encodes it. */
  literal?: ReadonlyArray<string> | undefined
  /** True if the block has a line such as `index` or `new file mode`. Every block that git prints has one. */
  hasDetails?: boolean
  removed?: ChangedLines
  added?: ChangedLines
}

export type PatchCall = ProposedCall & { readonly args: { readonly file_path: string } }

const patchCall = (deletes: boolean, path: string, fileChange?: FileChange): PatchCall => ({
  name: deletes ? "staged-delete" : "staged-write",
  args: { file_path: path },
  fileChange
})

const pathsOf = (block: Block, root: string | undefined): Array<string> => {
  const header = block.header === undefined ? undefined : headerNames(block.header)
  const [before, after] = [block.old?.name ?? header?.[0], block.new?.name ?? header?.[1]]
  if (before === undefined && after === undefined) refusePatch("a file block names no path")
  return pathsNamed({ before, after, isFromGit: header !== undefined }, root)
}

/**
 * Refuses a block whose `---` and `+++` lines disagree with its `rename` or `copy` lines. Programs that apply a patch
 * differ in which of them they believe.
 */
const ensureSidesAgree = (block: Block, source: string, target: string): void => {
  if ((block.old?.name ?? source).endsWith(source) && (block.new?.name ?? target).endsWith(target)) return
  refusePatch(`the '---' and '+++' lines name other files than ${showLine(source)} and ${showLine(target)}`)
}

export const callsOf = (block: Block, root: string | undefined): Array<PatchCall> => {
  if (block.old !== undefined && block.new === undefined) {
    refusePatch(`'---' line with no '+++' partner: ${showLine(withoutPrefix(block.old.name ?? "null", "a/"))}`)
  }
  const pre = block.removed?.text() ?? ""
  const post = block.added?.text() ?? ""
  const postLines = block.added?.numbers() ?? []
  const modify = (path: string): PatchCall => patchCall(false, path, { kind: "modify", path, pre, post, postLines })

  const { source, target, literal } = block
  const isMoved = source !== undefined && target !== undefined
  if (isMoved) ensureSidesAgree(block, source, target)
  const paths = isMoved ? [source, target] : pathsOf(block, root)
  if (block.header !== undefined) ensureFromRepository(block.header, isMoved ? paths : paths.slice(0, 1))
  if (isMoved) {
    const isKept = block.isCopy === true
    const unshown = { kind: "create", path: target, literal, source: { path: source, isKept } } as const
    const arrival = { ...(isKept && block.binary ? patchCall(false, target) : modify(target)), unshown }
    return isKept ? [arrival] : [patchCall(true, source, { kind: "delete", path: source }), arrival]
  }

  const deletes = block.new?.name === null || block.deleted === true
  const creates = block.old?.name === null || block.created === true
  // A tool that applies the patch would write the added lines, but a deletion has no new text for the rules to judge.
  if (deletes && block.added !== undefined) refusePatch(`a deleted file gains lines: ${showLine(post)}`)
  const kind = deletes ? "delete" : creates ? "create" : "modify"
  return paths.map((path) => {
    if (block.binary) return { ...patchCall(deletes, path), unshown: { kind, path, literal } }
    if (deletes) return patchCall(true, path, { kind: "delete", path, pre })
    return creates ? patchCall(false, path, { kind: "create", path, post, postLines }) : modify(path)
  })
}
