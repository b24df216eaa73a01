import type { Block } from "./blocks.js"
import { ChangedLines, type LineCursor, withoutCr } from "./lines.js"
import { refusePatch, showLine } from "./refusal.js"

export const hunkHeader: RegExp = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/

/**
 * Reads as many lines as the hunk's header declares. Returns the line number, in the new file, that follows the hunk.
 */
export const readHunk = (lines: LineCursor, header: RegExpExecArray, block: Block, savedWithCrlf: boolean): number => {
  let oldCount = Number(header[2] ?? 1)
  let newCount = Number(header[4] ?? 1)
  let place = Number(header[3])
  if (block.old?.isAtEpoch && header[1] === "0") block.created = true
  if (block.new?.isAtEpoch && place === 0) block.deleted = true

  let isAllContext = oldCount > 0
  while (oldCount > 0 || newCount > 0) {
    if (lines.isAtEnd) refusePatch("hunk ends before its declared lines")
    const line = savedWithCrlf ? withoutCr(lines.next()) : lines.next()
    const sign = line[0] ?? " "
    if (sign === "\\") continue
    if (sign !== "+") oldCount--
    if (sign !== "-") newCount--
    if (oldCount < 0 || newCount < 0 || !"+- ".includes(sign)) refusePatch(`unknown hunk line: ${showLine(line)}`)
    if (sign === "+") (block.added ??= new ChangedLines()).add(line.slice(1), place)
    if (sign === "-") (block.removed ??= new ChangedLines()).add(line.slice(1), place)
    if (sign !== "-") place++
    if (sign !== " ") isAllContext = false
  }
  // Under `--word-diff`, an indented line looks like context though it has changed.
  if (isAllContext) refusePatch(`a hunk adds and removes no line, as under --word-diff: ${showLine(header.input)}`)
  return place
}
