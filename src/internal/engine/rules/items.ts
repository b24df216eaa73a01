import { isArray, isObject, isString } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { printExactJson } from "../runtime/exactJson.js"
import type { JsonPath } from "../runtime/jsonOffsets.js"
import { refuseAsTooLarge } from "../runtime/tooLarge.js"
import type { Pattern } from "./patterns.js"
import type { Origin } from "./sources.js"

export interface Item {
  readonly key: string
  readonly value: unknown
  /** Set if this item is the whole value of a source. Every other item has `from` instead. */
  readonly source?: Origin["kind"] | undefined
  /** The item from which a step made this one. A finding follows these links back to get its line number. */
  readonly from?: Item | undefined
  /** Where this item is within `from`: an offset in the text, a path in the JSON, or the match of a pattern. */
  readonly at?: number | JsonPath | Pattern | undefined
  /** The offsets of the lines and JSON members in this item's text. Each is computed when a finding first needs it. */
  lineStarts?: ReadonlyArray<number>
  offsets?: (path: JsonPath) => number | undefined
}

/** Sets for looking items up by key or by value. Each is built on first use. */
export interface Index {
  keys?: Set<string>
  values?: Set<unknown>
}

/** A list of items, with caches of what has been computed from it. */
export interface List {
  readonly items: ReadonlyArray<Item>
  /** The session's own array of calls. Only the transcript's list has it. */
  readonly finishedCalls?: ReadonlyArray<unknown>
  derived?: Map<unknown, { readonly other: List | undefined; readonly list: List | undefined }> | undefined
  index?: Index
}

// An item takes about 150 bytes, and the host's heap may be no larger than 1 GB.
const mostItems = 2_500_000

export const ensureFewItems = (count: number): void => {
  if (count > mostItems) refuseAsTooLarge("a rule would have to hold", mostItems, "lines or other items")
}

export const listOf = (source: Origin["kind"], value: unknown): List => ({ items: [{ key: "0", value, source }] })

const withSortedKeys = (value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** Turns a value into a primitive that a `Set` can compare. Structurally equal values give the same primitive. */
export const identity = (value: unknown): unknown => {
  if (isString(value)) spend(5 * value.length)
  const needsEncoding = isString(value) ? value.startsWith("\0") : typeof value === "object" && value !== null
  return needsEncoding ? `\0${printExactJson(value, withSortedKeys)}` : value
}

export const keysOf = (list: List): ReadonlySet<string> =>
  ((list.index ??= {}).keys ??= new Set(list.items.map(({ key }) => key)))

export const valuesOf = (list: List): ReadonlySet<unknown> =>
  ((list.index ??= {}).values ??= new Set(list.items.map(({ value }) => identity(value))))

export const isNumeric = (value: unknown): value is number | bigint =>
  typeof value === "number" || typeof value === "bigint"

/** Works like `String(value)`, but does not throw on data that has its own `toString` key. */
export const stringForm = (value: unknown): string => {
  if (isString(value)) return value
  if (!isArray(value)) return isObject(value) ? "[object Object]" : String(value)
  spend(200 * value.length)
  return value.map((element) => stringForm(element ?? "")).join(",")
}

/** Returns a comparator for the items. It compares numerically if every value is a number, and otherwise as strings. */
export const orderOf = (items: ReadonlyArray<Item>): ((a: Item, b: Item) => number) => {
  const areNumbers = items.every(({ value }) => isNumeric(value))
  const rank = (value: unknown): number | bigint | string =>
    areNumbers && isNumeric(value) ? value : stringForm(value)
  return (a, b) => {
    const [left, right] = [rank(a.value), rank(b.value)]
    spend(isString(left) ? left.length + 50 : 50)
    return left < right ? -1 : left > right ? 1 : 0
  }
}
