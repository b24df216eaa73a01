// Where an item stands in the text that it came from. This is worked out only for an item that offends.
import { spend } from "../runtime/deadline.js"
import { jsonOffsets, type JsonPath } from "../runtime/jsonOffsets.js"
import { type Item, stringForm } from "./items.js"

interface Location {
  /** The item that holds the source's whole value. */
  readonly whole: Item
  /** Where the item's text starts in that value. */
  readonly start: number
  /** The character to point at. An item that is simply the whole text has none. */
  readonly focus: number | undefined
  /** For a part of a JSON text, the item that holds the text, and the way to the part. */
  readonly json?: { readonly holder: Item; readonly path: JsonPath } | undefined
}

/** A match such as `\n\s*debugger` belongs to the line of its first visible character. */
const leadingSpace = (text: string): number => Math.max(0, text.search(/\S/))

// The offsets of every member of a longer text could take more memory than its value.
const longestJson = 4_000_000

const offsetsByHolder = new WeakMap<Item, ReturnType<typeof jsonOffsets>>()

const offsetIn = (holder: Item, path: JsonPath): number | undefined => {
  if (path.length === 0 || stringForm(holder.value).length > longestJson) return undefined
  if (!offsetsByHolder.has(holder)) offsetsByHolder.set(holder, jsonOffsets(stringForm(holder.value)))
  return offsetsByHolder.get(holder)!(path)
}

export const wholeOf = (item: Item): Item => (item.from === undefined ? item : wholeOf(item.from))

const locationOf = (item: Item): Location => {
  const { from, at, value } = item
  if (from === undefined) return { whole: item, start: 0, focus: undefined }
  const outer = locationOf(from)
  if (at === undefined) return outer
  if (typeof at === "object" && "length" in at) {
    const holder = outer.json?.holder ?? from
    const path = [...(outer.json?.path ?? []), ...at]
    const offset = offsetIn(holder, path)
    return { ...outer, json: { holder, path }, focus: offset === undefined ? outer.focus : outer.start + offset }
  }
  // Escapes make offsets within a JSON string differ from those in the file, and the string has one line anyway.
  if (outer.json !== undefined) return outer
  const text = stringForm(value)
  spend(text.length)
  if (typeof at === "number") return { ...outer, start: outer.start + at, focus: outer.start + at + leadingSpace(text) }
  const match = at.exec(text)!
  return { ...outer, focus: outer.start + match.index + leadingSpace(match[0]) }
}

const lineStartsByWhole = new WeakMap<Item, ReadonlyArray<number>>()

const lineStartsOf = (whole: Item): ReadonlyArray<number> => {
  const known = lineStartsByWhole.get(whole)
  if (known !== undefined) return known
  const text = stringForm(whole.value)
  spend(30 * text.length)
  const starts = [0]
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1)
  lineStartsByWhole.set(whole, starts)
  return starts
}

/** The item's line within its source's text, counted from 0. */
export const lineIndexOf = (item: Item): number | undefined => {
  const { whole, focus } = locationOf(item)
  if (focus === undefined) return undefined
  const starts = lineStartsOf(whole)
  let [low, high] = [0, starts.length - 1]
  while (low < high) {
    const middle = (low + high + 1) >> 1
    if (starts[middle]! <= focus) low = middle
    else high = middle - 1
  }
  return low
}
