import { hasText } from "../../core/values.js"
import { nextCharacter } from "./text.js"

const maxCharacters = 2000

// The places to end a chunk, best first: a blank line, a line end, a space. Each pattern finds the last such separator,
// which may extend `overhang` characters past a full chunk.
const breaks = [
  { pattern: /^(.*)\n[ \t]*\n/s, overhang: 2 },
  { pattern: /^(.*)\n/s, overhang: 1 },
  { pattern: /^(.*)\s/s, overhang: 1 }
]

const cutAt = (body: string, start: number): { readonly chunk: string; readonly next: number } => {
  let end = start
  for (let count = 0; count < maxCharacters && end < body.length; count++) end = nextCharacter(body, end)
  if (end < body.length) {
    for (const { pattern, overhang } of breaks) {
      const found = pattern.exec(body.slice(start, end + overhang))
      if (found !== null) return { chunk: found[1] ?? "", next: start + found[0].length }
    }
    // A longer run with no whitespace stays whole.
    while (end < body.length && hasText(body.charAt(end))) end++
  }
  return { chunk: body.slice(start, end), next: end }
}

/**
 * Cuts a section's body into chunks. An empty body gives one empty chunk, so that the section can still match by title.
 */
export const cutIntoChunks = (body: string): Array<string> => {
  if (body.length <= maxCharacters) return [body]
  const chunks: Array<string> = []
  for (let start = 0; start < body.length;) {
    const { chunk, next } = cutAt(body, start)
    if (hasText(chunk)) chunks.push(chunk)
    start = next
  }
  return chunks.length > 0 ? chunks : [""]
}
