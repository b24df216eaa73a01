// Reads a patch. Any text in it that names a changed file is either judged or refused, and never skipped.
import { defaultRoster, type Proposal } from "../judge/input.js"
import { callsOf } from "./blocks.js"
import { withoutComparedFolders } from "./comparedFolders.js"
import { LineCursor } from "./lines.js"
import { readNotes } from "./notes.js"
import { refusePatch } from "./refusal.js"
import { scanBlocks } from "./scanner.js"
import { OuterLines } from "./outerLines.js"

/**
 * Translates a unified diff into tool calls, or throws if any part of it cannot be translated. `root` is used only to
 * check on disk what the text cannot show: whether a folder is a prefix, and whether a word is a file's name.
 */
export const readDiff = (text: string, checkDeadline: () => void = () => {}, root?: string): Proposal => {
  const outerLines = new OuterLines(root)
  const blocks = scanBlocks(new LineCursor(text, checkDeadline), outerLines)
  const toolCalls = blocks.flatMap((block) => {
    checkDeadline()
    return callsOf(block, root)
  })
  // A listing also names the source of a copy, although the source does not change and so has no call.
  const namedPaths = (): Set<string> =>
    new Set([...toolCalls.map(({ args }) => args.file_path), ...blocks.flatMap(({ source }) => source ?? [])])
  const objection = outerLines.objection(namedPaths, checkDeadline)
  if (blocks.length === 0 && text.trim() !== "") {
    const cause = text.includes("\0") ? "it holds NUL bytes: save it as UTF-8" : objection
    refusePatch(`no file block recognized in the input${cause === undefined ? "" : ` (${cause})`}`)
  }
  if (objection !== undefined) refusePatch(objection)
  const { alsoChanged, isExact } = readNotes(outerLines.notes)
  const mayCompareFolders = !isExact && root !== undefined && blocks.every(({ hasDetails }) => hasDetails)
  const otherReading = mayCompareFolders ? withoutComparedFolders(toolCalls, root, checkDeadline) : undefined
  return { surface: "change-set", toolCalls, tools: defaultRoster, otherReading, alsoChanged }
}
