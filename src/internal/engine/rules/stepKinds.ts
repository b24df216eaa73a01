import { type Fields, isObject } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { ensureFewItems, type Item } from "./items.js"

export interface ExtractStep {
  /** Returns `undefined` if a value is not valid JSON. A step cannot fail in any other way. */
  readonly apply: (items: ReadonlyArray<Item>) => ReadonlyArray<Item> | undefined
  /** True if the step treats each item separately, so that a list can be passed to it in parts. */
  readonly isItemwise: boolean
  /** Returns false only if the step would keep none of the text's lines. */
  readonly mayKeepLineOf?: (text: string) => boolean
}

export type Emit = (key: string, value: unknown, at?: Item["at"]) => void

/** Makes a step that needs the whole list at once. */
export const overWholeList = (apply: ExtractStep["apply"]): ExtractStep => ({ apply, isItemwise: false })

/** Makes a step that turns each item into any number of items. */
export const each = (expand: (item: Item, emit: Emit) => void): ExtractStep => ({
  isItemwise: true,
  apply: (items) => {
    const result: Array<Item> = []
    let from: Item
    const emit: Emit = (key, value, at) => {
      spend(300 + key.length)
      ensureFewItems(result.push({ key, value, from, at }))
    }
    for (from of items) expand(from, emit)
    return result
  }
})

export const eachObject = (expand: (value: Fields, emit: Emit, key: string) => void): ExtractStep =>
  each(({ key, value }, emit) => isObject(value) && expand(value, emit, key))

/**
 * Emits each line that is not blank. The key is the line number, the value is the trimmed line, and `at` is its offset.
 */
export const forEachLine = (text: string, emit: Emit): void => {
  spend(50 * text.length)
  for (let start = 0, number = 1; start < text.length; number++) {
    const lineFeed = text.indexOf("\n", start)
    const end = lineFeed < 0 ? text.length : lineFeed
    const trimmed = text.slice(start, end).trim()
    if (trimmed !== "") emit(String(number), trimmed, start)
    start = end + 1
  }
}
