import { randomUUID } from "node:crypto"
import { inWrittenOrder, isObject } from "../../core/values.js"

const integerKey = /(?<!\\)"(?=(?:\d|\\u003\d){1,10}"\s*:)/g
// Random, since a key that spelled the mark would replace another key.
const mark = randomUUID()

const unmark = (_: string, value: unknown): unknown =>
  isObject(value) ? inWrittenOrder(Object.entries(value).map(([key, field]) => [key.replace(mark, ""), field])) : value

/** `JSON.parse`, with integer-like keys left where they were written: their order decides the first offender. */
export const parseJson = (text: string): unknown => {
  const value: unknown = JSON.parse(text)
  return text.search(integerKey) < 0 ? value : JSON.parse(text.replace(integerKey, `"${mark}`), unmark)
}
