// Reads the text of a hit from the project's files. pdks returns no text with its hits, so both engines use this.
import { Fault, orFault } from "../../core/fault.js"
import { hasText } from "../../core/values.js"
import { readBytes } from "../runtime/files.js"
import { documentId, readMarkdown } from "./document.js"
import { loadSettings } from "./settings.js"
import { findDocuments, type MemoryAccess } from "./walk.js"

/**
 * A section of a document, or a whole document without its front matter.
 *
 * @since 0.1.0
 * @category models
 */
export interface Section {
  readonly id: string
  /** The file, relative to the root, with forward slashes. */
  readonly path: string
  readonly docTitle: string
  /** The section's heading. It is empty for the text above the first `##` heading, and for a whole document. */
  readonly sectionTitle: string
  /** The line of the file on which `text` starts, counted from 1. */
  readonly startLine: number
  /** The line on which `text` ends. */
  readonly endLine: number
  /** The heading and the body, with line feeds for line ends and no blank lines around them. */
  readonly text: string
}

/** Thrown if the memory could be read, but has no section or document with the id. */
export class UnknownId extends Fault {}

const idsListed = 20

/** Maps the id of each section in the file, and the id of the whole document, to a function that returns its text. */
const sectionsOf = (path: string, bytes: Uint8Array): ReadonlyMap<string, () => Section> => {
  const document = documentId(path)
  const { title: docTitle, text, markdown, outline } = readMarkdown(document, bytes)
  const lines = markdown.split("\n")
  const frontMatterLines = text.slice(0, text.length - markdown.length).split("\n").length - 1

  const cut = (id: string, sectionTitle: string, from: number, to: number): Section => {
    const own = lines.slice(from, to)
    const first = Math.max(0, own.findIndex(hasText))
    const last = Math.max(0, own.findLastIndex(hasText))
    const firstLine = frontMatterLines + from + 1
    const text = own.slice(first, last + 1).join("\n")
    return { id, path, docTitle, sectionTitle, startLine: firstLine + first, endLine: firstLine + last, text }
  }

  const sections = new Map([[document, () => cut(document, "", 0, lines.length)]])
  for (const [index, { anchor, title, start }] of outline.sections.entries()) {
    const id = `${document}#${anchor}`
    sections.set(id, () => cut(id, title, start, outline.sections[index + 1]?.start ?? lines.length))
  }
  return sections
}

const listed = (ids: ReadonlyArray<string>): string =>
  ids.slice(0, idsListed).join(", ") + (ids.length > idsListed ? ` and ${ids.length - idsListed} more` : "")

/**
 * Lists the documents as a search does, and returns a function that reads a section by its id. An id is only compared
 * with that list and is never used as a path, so no id can reach another file. Listing and reading can each throw a
 * `Fault`.
 */
export const openSections = (reading: MemoryAccess): ((id: string) => Section) => {
  const paths = findDocuments(reading, loadSettings(reading, undefined).selection)
  const parsed = new Map<string, ReadonlyMap<string, () => Section>>()

  const sectionsIn = (path: string): ReadonlyMap<string, () => Section> => {
    const known = parsed.get(path)
    if (known !== undefined) return known
    const bytes = orFault(`cannot read ${path}: `, () => readBytes(`${reading.root}/${path}`))
    const sections = reading.deadline.bound(() => sectionsOf(path, bytes))
    parsed.set(path, sections)
    return sections
  }

  return (id) => {
    // A file name and an anchor may both contain `#`, so several documents can fit one id. A file's path fits too, so
    // that a caller who passes a path by mistake is told the ids in that file.
    const fits = (path: string): boolean => [documentId(path), path].some((name) => `${id}#`.startsWith(`${name}#`))
    const candidates = paths.filter(fits).map(sectionsIn)
    const section = candidates.map((sections) => sections.get(id)).find((found) => found !== undefined)
    if (section !== undefined) return section()
    const others = candidates.flatMap((sections) => [...sections.keys()])
    throw new UnknownId(
      others.length > 0
        ? `no section has the id '${id}'; that document's ids are ${listed(others)}`
        : `no document in the memory has the id '${id}'; use an id that a search gave, such as docs/guide#setup`
    )
  }
}
