import { ensure, fail } from "../../core/fault.js"
import { withoutBom } from "../../core/values.js"
import { headerPaths, sidePath, unquote } from "./paths.js"
import type { FileChange, ToolCall } from "../../core/request.js"
import { defaultRoster, type Proposal } from "../judge/input.js"

interface Block {
  header?: readonly [string, string] | undefined
  old?: string | null
  new?: string | null
  renameFrom?: string
  renameTo?: string
  created?: boolean
  deleted?: boolean
  binary?: boolean
  readonly removed: Array<string>
  readonly added: Array<string>
  readonly postLines: Array<number>
}

const hunkHeader = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/

// Diff tools quote a name that holds a CR, so a bare one means line ends that were converted badly.
const pathWithCr = /^(?:diff --git|---|\+\+\+|rename from|rename to) [^\r]*\r/

const refuse = (reason: string): never => fail(`unified diff: ${reason}`)

const withoutCr = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line)

const readBlocks = (text: string): Array<Block> => {
  const blocks: Array<Block> = []
  const open = (): Block => blocks[blocks.push({ removed: [], added: [], postLines: [] }) - 1]!
  const current = (): Block => blocks.at(-1) ?? open()

  let position = 0
  const nextLine = (): string => {
    const start = position
    const end = text.indexOf("\n", start)
    position = end < 0 ? text.length : end + 1
    return text.slice(start, end < 0 ? position : end)
  }

  const readHunk = (
    block: Block,
    oldCount: number,
    newLine: number,
    newCount: number,
    savedWithCrlf: boolean
  ): void => {
    while (oldCount > 0 || newCount > 0) {
      if (position >= text.length) refuse("hunk ends before its declared lines")
      const line = savedWithCrlf ? withoutCr(nextLine()) : nextLine()
      const sign = line[0] ?? " "
      if (sign === "\\") continue
      if (sign !== "+") oldCount--
      if (sign !== "-") newCount--
      if (oldCount < 0 || newCount < 0 || !"+- ".includes(sign)) refuse(`unknown hunk line: ${line}`)
      if (sign !== " ") block[sign === "+" ? "added" : "removed"].push(line.slice(1))
      if (sign === "+") block.postLines.push(newLine)
      if (sign !== "-") newLine++
    }
  }

  // No diff tool ends a header with CR, so one that does was saved with CRLF. Its CR is no part of a path.
  let savedWithCrlf = false
  while (position < text.length) {
    // Patches joined into one keep a BOM each.
    const saved = withoutBom(nextLine())
    const line = withoutCr(saved)
    if (pathWithCr.test(line)) refuse("a file header holds a carriage return: save the patch with LF or CRLF line ends")
    const hunk = hunkHeader.exec(line)
    if (hunk !== null) {
      const block = current()
      const hasSides = block.old !== undefined && block.new !== undefined
      if (!hasSides && block.header === undefined) refuse(`hunk with no file header: ${line}`)
      readHunk(block, Number(hunk[1] ?? 1), Number(hunk[2]), Number(hunk[3] ?? 1), savedWithCrlf)
    } else if (line.startsWith("diff --cc ") || line.startsWith("diff --combined ")) {
      refuse(`combined diffs are not translatable: ${line}`)
    } else if (line.startsWith("diff --git ")) {
      open().header = headerPaths(line.slice("diff --git ".length))
    } else if (line.startsWith("--- ")) {
      const block = current().old === undefined ? current() : open()
      block.old = sidePath(line.slice(4), "a/")
    } else if (line.startsWith("+++ ")) {
      if (current().old === undefined) refuse(`'+++' line with no '---' partner: ${line}`)
      current().new = sidePath(line.slice(4), "b/")
      savedWithCrlf = line !== saved
    } else if (line.startsWith("rename from ")) {
      current().renameFrom = unquote(line.slice("rename from ".length))
    } else if (line.startsWith("rename to ")) {
      current().renameTo = unquote(line.slice("rename to ".length))
    } else if (line.startsWith("new file mode ")) {
      current().created = true
    } else if (line.startsWith("deleted file mode ")) {
      current().deleted = true
    } else if (line.startsWith("Binary files ") || line === "GIT binary patch") {
      current().binary = true
      if (line.endsWith("and /dev/null differ")) current().deleted = true
    }
  }
  return blocks
}

const call = (deletes: boolean, path: string, fileChange?: FileChange): ToolCall => ({
  name: deletes ? "staged-delete" : "staged-write",
  args: { file_path: path },
  fileChange
})

const callsOf = (block: Block): Array<ToolCall> => {
  if (block.old !== undefined && block.new === undefined) refuse(`'---' line with no '+++' partner: ${block.old}`)
  const pre = block.removed.join("\n")
  const post = block.added.join("\n")
  const { renameFrom, renameTo, postLines } = block
  if (renameFrom !== undefined && renameTo !== undefined) {
    return [
      call(true, renameFrom, { kind: "delete", path: renameFrom }),
      call(false, renameTo, { kind: "modify", path: renameTo, pre, post, postLines })
    ]
  }
  const deletes = block.new === null || block.deleted === true
  const path = deletes ? (block.old ?? block.header?.[0]) : (block.new ?? block.header?.[1])
  ensure(path !== undefined, "unified diff: a file block names no path")
  if (block.binary) return [call(deletes, path)]
  if (deletes) return [call(true, path, { kind: "delete", path, pre })]
  const creates = block.old === null || block.created === true
  return [
    call(
      false,
      path,
      creates ? { kind: "create", path, post, postLines } : { kind: "modify", path, pre, post, postLines }
    )
  ]
}

/** Translates a unified diff into tool calls, all or nothing. */
export const readDiff = (text: string): Proposal => {
  const blocks = readBlocks(text)
  if (blocks.length === 0 && text.trim() !== "") {
    refuse(
      `no file block recognized in the input${text.includes("\0") ? " (it holds NUL bytes: save it as UTF-8)" : ""}`
    )
  }
  return { surface: "change-set", toolCalls: blocks.flatMap(callsOf), tools: defaultRoster }
}
