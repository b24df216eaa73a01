// Finds the position of an item in the text that it came from. This runs only for items that break a rule.
import { spend } from "../runtime/deadline.js"
import { jsonOffsets, type JsonPath } from "../runtime/jsonOffsets.js"
import { type Item, stringForm } from "./items.js"

interface TextPosition {
  /** The item that holds the source's whole value. */
  readonly whole: Item
  /** The offset in that value at which the item's text starts. */
  readonly start: number
  /** The offset that a finding points at. It is `undefined` if the item is the whole text. */
  readonly focus: number | undefined
  /** Set if the item is part of a JSON text. It gives the item that holds the text, and the path to the part. */
  readonly json?: { readonly holder: Item; readonly path: JsonPath } | undefined
}

/** A match such as `\n\s*debugger` belongs to the line of its first visible character. */
const leadingSpace = (text: string): number => Math.max(0, text.search(/\S/))

// A longer JSON text is not indexed, because the index could take more memory than the parsed value.
const longestJson = 4_000_000

const offsetIn = (holder: Item, path: JsonPath): number | undefined => {
  if (path.length === 0 || stringForm(holder.value).length > longestJson) return undefined
  return (holder.offsets ??= jsonOffsets(stringForm(holder.value)))(path)
}

export const wholeOf = (item: Item): Item => (item.from === undefined ? item : wholeOf(item.from))

const positionOf = (item: Item): TextPosition => {
  const { from, at, value } = item
  if (from === undefined) return { whole: item, start: 0, focus: undefined }
  const outer = positionOf(from)
  if (at === undefined) return outer
  if (typeof at === "object" && "length" in at) {
    const holder = outer.json?.holder ?? from
    const path = [...(outer.json?.path ?? []), ...at]
    const offset = offsetIn(holder, path)
    return { ...outer, json: { holder, path }, focus: offset === undefined ? outer.focus : outer.start + offset }
  }
  // A match inside a JSON string gets the string's position. Escapes would make a finer offset wrong, and the string is
  // on one line anyway.
  if (outer.json !== undefined) return outer
  const text = stringForm(value)
  spend(text.length)
  if (typeof at === "number") return { ...outer, start: outer.start + at, focus: outer.start + at + leadingSpace(text) }
  const match = at.exec(text)!
  return { ...outer, focus: outer.start + match.index + leadingSpace(match[0]) }
}

const lineStartsOf = (whole: Item): ReadonlyArray<number> => {
  const text = stringForm(whole.value)
  spend(30 * text.length)
  const starts = [0]
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1)
  return starts
}

/** Returns the index of the item's line in its source's text, counted from 0. */
export const lineIndexOf = (item: Item): number | undefined => {
  const { whole, focus } = positionOf(item)
  if (focus === undefined) return undefined
  const starts = (whole.lineStarts ??= lineStartsOf(whole))
  let [low, high] = [0, starts.length - 1]
  while (low < high) {
    const middle = (low + high + 1) >> 1
    if (starts[middle]! <= focus) low = middle
    else high = middle - 1
  }
  return low
}
