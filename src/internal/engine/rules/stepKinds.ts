import { type Fields, isObject } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { ensureFewItems, type Item } from "./items.js"

export interface Step {
  /** `undefined` means that a value is not valid JSON, the one way in which a step can fail. */
  readonly apply: (items: ReadonlyArray<Item>) => ReadonlyArray<Item> | undefined
  /** It treats each item alone, so a list may be given to it in parts. */
  readonly isItemwise: boolean
  /** False only if it would keep none of the text's lines. */
  readonly mayKeepLineOf?: (text: string) => boolean
}

export type Emit = (key: string, value: unknown, at?: Item["at"]) => void

/** A step that needs the whole list at once. */
export const together = (apply: Step["apply"]): Step => ({ apply, isItemwise: false })

/** A step that turns each item into any number of items. */
export const each = (expand: (item: Item, emit: Emit) => void): Step => ({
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

export const eachObject = (expand: (value: Fields, emit: Emit, key: string) => void): Step =>
  each(({ key, value }, emit) => isObject(value) && expand(value, emit, key))

/** Emits each line that is not blank, trimmed, under its number and with the offset at which it starts. */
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
