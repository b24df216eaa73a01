// Divides a patch into one block for each file, and hands every other line to `OuterLines`.
import { withoutBom } from "../../core/values.js"
import { readLiteral } from "./binaryText.js"
import type { Block } from "./blocks.js"
import { hunkHeader, readHunk } from "./hunks.js"
import { ChangedLines, type LineCursor, withoutCr } from "./lines.js"
import { headerNames, readSide, type SideLine, unquote } from "./paths.js"
import { maxPatchFiles, refuseManyFiles, refusePasted, refusePatch, showLine } from "./refusal.js"
import type { OuterLines } from "./outerLines.js"

// Diff tools quote a name that contains a CR, so an unquoted CR means that the line ends were converted badly.
const pathWithCr = /^(?:diff --git|---|\+\+\+|rename from|rename to) [^\r]*\r/

const moveLine = /^(rename|copy) (from|to) (.*)$/s
const modeLine = /^(new file|deleted file|old|new) mode /
const detailLine = /^(index|similarity index|dissimilarity index) /

/**
 * Whether these `---` and `+++` lines belong to the block's `diff --git` line. If not, they start another patch that
 * was appended to this one.
 */
const headerHas = ({ header }: Block, old: SideLine | undefined, next: SideLine | undefined): boolean =>
  header === undefined ||
  headerNames(header) === undefined ||
  ((!old?.name || header.startsWith(`${old.written} `)) && (!next?.name || header.endsWith(` ${next.written}`)))

const isBinaryLineOf = ({ header }: Block, line: string): boolean => {
  const [, names] = /^Binary files (.*) differ$/s.exec(line) ?? []
  if (header === undefined || names === undefined) return header !== undefined && line === "GIT binary patch"
  if (names.startsWith("/dev/null and ")) return header.endsWith(names.slice("/dev/null and".length))
  if (names.endsWith(" and /dev/null")) return header.startsWith(names.slice(0, -"and /dev/null".length))
  // The names are those of the header with "and " between them. A name may contain "and " too, so the separator is
  // found by comparing the two lines.
  let same = 0
  while (same < header.length && header[same] === names[same]) same++
  return header.slice(same) === names.slice(same + "and ".length)
}

export const scanBlocks = (lines: LineCursor, outerLines: OuterLines): Array<Block> => {
  const blocks: Array<Block> = []
  // The block whose header lines are being read. After its header ends, no later line can change which file it names.
  let opening: Block | undefined
  // Set while a hunk has more lines than it declared, to the number of the next line. Lenient tools would apply those
  // lines, so they are judged too.
  let overrun: number | undefined
  // No diff tool ends a header with CR. If a header has one, the patch was saved with CRLF, and the CR is not in the
  // path.
  let savedWithCrlf = false

  const open = (block: Block = {}): Block => {
    outerLines.leave()
    if (blocks.push(block) > maxPatchFiles) refuseManyFiles()
    overrun = undefined
    return (opening = block)
  }

  const readHeaderLine = (line: string, next: string): boolean => {
    if (line.startsWith("diff --cc ") || line.startsWith("diff --combined ")) {
      return refusePatch(`combined diffs are not translatable: ${showLine(line)}`)
    } else if (line.startsWith("diff --git ")) {
      if (line.includes("\t")) refusePasted(line)
      open({ header: line.slice("diff --git ".length) })
    } else if (line.startsWith("--- ") && (next.startsWith("+++ ") || !outerLines.isInMail)) {
      const [old, partner] = [readSide(line), next.startsWith("+++ ") ? readSide(next) : undefined]
      const block = opening !== undefined && !opening.old && headerHas(opening, old, partner) ? opening : open()
      block.old = old
    } else if (outerLines.isInMail) {
      return false
    } else if (line.startsWith("+++ ")) {
      const block = blocks.at(-1)
      if (!block?.old || block.new) return refusePatch(`'+++' line with no '---' partner: ${showLine(line)}`)
      block.new = readSide(line)
    } else if (opening !== undefined && isBinaryLineOf(opening, line)) {
      opening.binary = true
      if (line === "GIT binary patch") opening.literal = readLiteral(lines)
      if (line.startsWith("Binary files /dev/null and ")) opening.created = true
      if (line.endsWith("and /dev/null differ")) opening.deleted = true
      opening = undefined
    } else {
      return readDetail(line)
    }
    return true
  }

  const readDetail = (line: string): boolean => {
    const [, how, end, name] = moveLine.exec(line) ?? []
    const mode = modeLine.exec(line)?.[1]
    const opensBlock = how === "rename" || mode?.endsWith("file")
    if (!opensBlock && (opening === undefined || !(how || mode || detailLine.test(line)))) return false
    const block = opening ?? open()
    block.hasDetails = true
    // A name may really end in a space, but then the `diff --git` line has that space too.
    const hasStrayBlank = /\s$/.test(line) && !(name && `${block.header} `.includes(`${name} `))
    if (hasStrayBlank) refusePasted(line)
    if (name !== undefined) {
      const key = end === "from" ? "source" : "target"
      const inHeader = block.header?.includes(name.replace(/^"/, "")) ?? true
      const moved = block[key] === undefined && inHeader ? block : open()
      moved[key] = unquote(name)
      moved.isCopy = how === "copy" && moved.isCopy !== false
    }
    if (mode === "new file") block.created = true
    if (mode === "deleted file") block.deleted = true
    return true
  }

  const readOtherLine = (line: string, saved: string, next: string): void => {
    const block = blocks.at(-1)
    if (block !== undefined && line.startsWith("@@") && !outerLines.isInMail) overrun ??= 1
    else if (overrun !== undefined && line === "~") refusePatch("a hunk is followed by ~, as under --word-diff")
    else if (!/^[-+ \\]/.test(line) || line === "-- ") overrun = undefined
    opening = undefined
    if (block === undefined || overrun === undefined || !line.startsWith("+")) return outerLines.read(line, next)
    block.added ??= new ChangedLines()
    block.added.add((savedWithCrlf ? line : saved).slice(1), overrun++)
  }

  // A BOM is removed from every line, because each of several joined patches may start with one.
  while (!lines.isAtEnd) {
    const saved = withoutBom(lines.next())
    const line = withoutCr(saved)
    if (pathWithCr.test(line)) {
      refusePatch("a file header holds a carriage return: save the patch with LF or CRLF line ends")
    }
    const hunk = hunkHeader.exec(line)
    if (hunk !== null) {
      const block = blocks.at(-1)
      const hasHeader = block?.new !== undefined || (block?.header !== undefined && headerNames(block.header))
      if (!block || !hasHeader || block.binary) return refusePatch(`hunk with no file header: ${showLine(line)}`)
      opening = undefined
      overrun = readHunk(lines, hunk, block, savedWithCrlf)
      continue
    }
    const next = withoutCr(lines.peek())
    if (readHeaderLine(line, next)) savedWithCrlf = line !== saved
    else readOtherLine(line, saved, next)
  }
  return blocks
}
