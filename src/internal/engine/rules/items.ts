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
  /** The source whose whole value this is. Any other item has `from` instead. */
  readonly source?: Origin["kind"] | undefined
  /** The item that a step made this one from. Findings follow these back to a line. */
  readonly from?: Item | undefined
  /** Where in `from` it is: at an offset in the text, down a path in the JSON, or at the match of a pattern. */
  readonly at?: number | JsonPath | Pattern | undefined
}

/** Sets for looking items up, each made on first use. */
export interface Index {
  keys?: Set<string>
  values?: Set<unknown>
}

/** Items, with what has been worked out from them. */
export interface List {
  readonly items: ReadonlyArray<Item>
  /** For the transcript, the session's own array of calls. */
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

/** A primitive that is the same exactly for structurally equal values, so that sets can hold them. */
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

/** `String(value)`, safe from data that has a `toString` key of its own. */
export const stringForm = (value: unknown): string => {
  if (isString(value)) return value
  if (!isArray(value)) return isObject(value) ? "[object Object]" : String(value)
  spend(200 * value.length)
  return value.map((element) => stringForm(element ?? "")).join(",")
}

/** Numeric if every value is a number, else by string form. */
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
