import { isArray, isObject, isString } from "../../core/values.js"
import type { JsonPath } from "../runtime/jsonOffsets.js"
import type { Origin } from "./sources.js"

export interface Item {
  readonly key: string
  readonly value: unknown
  /** The source whose whole value this is. Any other item has `from` instead. */
  readonly source?: Origin["kind"] | undefined
  /** The item that a step made this one from. Findings follow these back to a line. */
  readonly from?: Item | undefined
  /** Where in `from` it is: at an offset in the text, down a path in the JSON, or at the match of a pattern. */
  readonly at?: number | JsonPath | RegExp | undefined
}

/**
 * Items, with what has been worked out from them. A list that outlives one call, such as that of `changes`, is
 * thereby processed once per run and not once per file.
 */
export interface List {
  readonly items: ReadonlyArray<Item>
  derived?: Map<unknown, { readonly other: List | undefined; readonly list: List | undefined }>
  keys?: ReadonlySet<string>
  values?: ReadonlySet<unknown>
}

export const listOf = (source: Origin["kind"], value: unknown): List => ({ items: [{ key: "0", value, source }] })

/** Remembers what `operation` made of `list` and, for a combinator or a relation, of `other`. */
export const derive = (
  list: List,
  operation: unknown,
  other: List | undefined,
  make: () => ReadonlyArray<Item> | undefined
): List | undefined => {
  const known = (list.derived ??= new Map()).get(operation)
  if (known !== undefined && known.other === other) return known.list
  const items = make()
  const made = items && { items }
  list.derived.set(operation, { other, list: made })
  return made
}

const sortedKeys = (_: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** A primitive that is the same exactly for structurally equal values, so that sets can hold them. */
export const identity = (value: unknown): unknown => {
  const needsEncoding = isString(value) ? value.startsWith("\0") : typeof value === "object" && value !== null
  return needsEncoding ? `\0${JSON.stringify(value, sortedKeys)}` : value
}

export const keysOf = (list: List): ReadonlySet<string> => (list.keys ??= new Set(list.items.map(({ key }) => key)))

export const valuesOf = (list: List): ReadonlySet<unknown> =>
  (list.values ??= new Set(list.items.map(({ value }) => identity(value))))

/** `String(value)`, safe from data that has a `toString` key of its own. */
export const stringForm = (value: unknown): string => {
  if (isString(value)) return value
  if (isArray(value)) return value.map((element) => stringForm(element ?? "")).join(",")
  return isObject(value) ? "[object Object]" : String(value)
}

/** Numeric if every value is a number, else by string form. */
export const orderOf = (items: ReadonlyArray<Item>): ((a: Item, b: Item) => number) => {
  const rank = items.every(({ value }) => typeof value === "number") ? Number : stringForm
  return (a, b) => {
    const [left, right] = [rank(a.value), rank(b.value)]
    return left < right ? -1 : left > right ? 1 : 0
  }
}
