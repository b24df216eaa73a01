import { inWrittenOrder, isObject } from "../engine/values.js"

const integerKey = /(?<!\\)"(?=\d+"\s*:)/g
const mark = "\u0000integer key:"
const markedQuote = JSON.stringify(mark).slice(0, -1)

const unmark = (_: string, value: unknown): unknown =>
  isObject(value) ? inWrittenOrder(Object.entries(value).map(([key, field]) => [key.replace(mark, ""), field])) : value

/** `JSON.parse`, with integer-like keys left where they were written: their order decides the first witness. */
export const parseJson = (text: string): unknown => {
  const value: unknown = JSON.parse(text)
  return text.search(integerKey) < 0 ? value : JSON.parse(text.replace(integerKey, markedQuote), unmark)
}
