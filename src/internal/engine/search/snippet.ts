import { hasText } from "../../core/values.js"
import type { Section } from "./sections.js"
import { readQuery } from "./terms.js"
import { foldAscii } from "./text.js"

const longest = 160
const lead = 40

const cutAround = (line: string, terms: ReadonlyArray<string>): string => {
  const text = line.trim().replace(/\s+/g, " ")
  if (text.length <= longest) return text
  const folded = foldAscii(text)
  const firstMatch = terms.map((term) => folded.indexOf(term)).find((index) => index >= 0) ?? 0
  const start = Math.max(0, Math.min(firstMatch - lead, text.length - longest))
  const end = start + longest
  // A cut may fall inside an emoji, so any half that is left is removed.
  const part = text.slice(start, end).replace(/\p{Surrogate}/gu, "")
  return `${start > 0 ? "…" : ""}${part}${end < text.length ? "…" : ""}`
}

/** Picks the first line of the body that has the most query terms. The heading is used only if there is no body. */
export const snippetOf = (section: Section, query: string): { readonly line: number; readonly snippet: string } => {
  const { terms } = readQuery(query)
  const lines = section.text.split("\n")
  let best = { index: 0, matches: -1 }
  for (const [index, line] of lines.entries()) {
    if (!hasText(line) || (index === 0 && /^ {0,3}##? /.test(line))) continue
    const folded = foldAscii(line)
    const matches = terms.filter((term) => folded.includes(term)).length
    if (matches > best.matches) best = { index, matches }
  }
  return { line: section.startLine + best.index, snippet: cutAround(lines[best.index]!, terms) }
}
