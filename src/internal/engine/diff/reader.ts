// Reads a patch by one rule: text that names a changed file is judged or refused, never skipped.
import { defaultRoster, type Proposal } from "../judge/input.js"
import { callsOf } from "./blocks.js"
import { withoutComparedFolders } from "./comparedFolders.js"
import { LineCursor } from "./lines.js"
import { refusePatch } from "./refusal.js"
import { scanBlocks } from "./scanner.js"
import { OuterLines } from "./outerLines.js"

/**
 * Translates a unified diff into tool calls, all or nothing. The `root` serves only to notice what the text alone
 * cannot show: that a folder is a prefix, or that a word is a file's name.
 */
export const readDiff = (text: string, checkDeadline: () => void = () => {}, root?: string): Proposal => {
  const outerLines = new OuterLines(root)
  const blocks = scanBlocks(new LineCursor(text, checkDeadline), outerLines)
  const toolCalls = blocks.flatMap((block) => {
    checkDeadline()
    return callsOf(block, root)
  })
  // A listing also names the source of a copy, which has no call.
  const namedPaths = (): Set<string> =>
    new Set([...toolCalls.map(({ args }) => args.file_path), ...blocks.flatMap(({ source }) => source ?? [])])
  const objection = outerLines.objection(namedPaths, checkDeadline)
  if (blocks.length === 0 && text.trim() !== "") {
    const cause = text.includes("\0") ? "it holds NUL bytes: save it as UTF-8" : objection
    refusePatch(`no file block recognized in the input${cause === undefined ? "" : ` (${cause})`}`)
  }
  if (objection !== undefined) refusePatch(objection)
  const mayCompareFolders = root !== undefined && blocks.every(({ hasDetails }) => hasDetails)
  const otherReading = mayCompareFolders ? withoutComparedFolders(toolCalls, root, checkDeadline) : undefined
  return { surface: "change-set", toolCalls, tools: defaultRoster, otherReading }
}
