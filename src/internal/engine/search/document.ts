import { type Fields, hasText, isString } from "../../core/values.js"
import { cutIntoChunks } from "./chunks.js"
import { splitFrontMatter, staleTime, type Trust, trustOf } from "./frontMatter.js"
import { type Outline, readOutline } from "./outline.js"
import { characterCount, foldAscii } from "./text.js"

/** A text prepared for searching: in lower case, and with its length in trigrams. */
interface Passage {
  readonly folded: string
  readonly trigrams: number
}

export interface IndexedSection {
  readonly id: string
  readonly title: string
  readonly body: string
  readonly foldedId: string
  readonly foldedBody: string
  readonly heading: Passage
  readonly chunks: ReadonlyArray<Passage>
}

/**
 * A parsed document. It depends only on the file's path and bytes, so it can be cached across configs and over time.
 */
export interface Document {
  readonly id: string
  readonly title: string
  readonly heading: Passage
  readonly fields: Fields
  readonly type: string | undefined
  readonly status: string
  readonly trust: Trust
  readonly staleAt: number
  readonly sections: ReadonlyArray<IndexedSection>
}

const utf8 = new TextDecoder()

const passage = (folded: string): Passage => ({ folded, trigrams: Math.max(0, characterCount(folded) - 2) })

export const documentId = (path: string): string => path.slice(0, -".md".length)

interface Markdown {
  readonly title: string
  readonly fields: Fields
  /** The whole file, with line feeds for line ends. */
  readonly text: string
  /** The part of `text` that follows the front matter. */
  readonly markdown: string
  readonly outline: Outline
}

export const readMarkdown = (id: string, bytes: Uint8Array): Markdown => {
  const text = utf8.decode(bytes).replace(/\r\n?/g, "\n")
  const { fields, markdown } = splitFrontMatter(text)
  const outline = readOutline(markdown)
  return { title: hasText(fields.title) ? fields.title : (outline.title ?? id), fields, text, markdown, outline }
}

export const indexDocument = (path: string, bytes: Uint8Array): Document => {
  const id = documentId(path)
  const { title, fields, outline } = readMarkdown(id, bytes)
  return {
    id,
    title,
    heading: passage(foldAscii(title)),
    fields,
    type: isString(fields.type) ? fields.type : undefined,
    status: isString(fields.status) ? fields.status : "stable",
    trust: trustOf(fields.verified),
    staleAt: staleTime(fields.stale_after),
    sections: outline.sections.map(({ anchor, title, body }) => {
      const foldedBody = foldAscii(body)
      return {
        id: `${id}#${anchor}`,
        title,
        body,
        foldedId: foldAscii(`${id}#${anchor}`),
        foldedBody,
        heading: passage(foldAscii(title)),
        chunks: cutIntoChunks(foldedBody).map(passage)
      }
    })
  }
}
