// Runs a pipeline's steps. Three shortcuts save time or memory without changing the result: reusing the results for
// earlier calls, skipping a text in which no line can match, and reading a long text in batches.
import { isString } from "../../core/values.js"
import { followingCalls } from "./conversation.js"
import { ensureFewItems, type Item, type List } from "./items.js"
import type { Memo } from "./memo.js"
import { forEachLine, type ExtractStep } from "./stepKinds.js"

/** Returns `undefined` if a `json` step meets a value that is not valid JSON. */
export type Extraction = (start: List, memo: Memo) => List | undefined

type Apply = ExtractStep["apply"]

const longText = 256 * 1024
const linesPerBatch = 4096

/** Passes a long text's lines to `apply` in batches, so that only the lines that it keeps stay in memory. */
const inBatches = (whole: Item, text: string, apply: Apply): ReadonlyArray<Item> | undefined => {
  const kept: Array<Item> = []
  let batch: Array<Item> = []
  let isValid = true
  const flush = (): void => {
    const items = isValid ? apply(batch) : undefined
    isValid = items !== undefined
    for (const item of items ?? []) ensureFewItems(kept.push(item))
    batch = []
  }
  forEachLine(text, (key, value, at) => batch.push({ key, value, from: whole, at }) === linesPerBatch && flush())
  flush()
  return isValid ? kept : undefined
}

const applyAll =
  (steps: ReadonlyArray<ExtractStep>): Apply =>
  (items) =>
    steps.reduce<ReadonlyArray<Item> | undefined>((current, { apply }) => current && apply(current), items)

const stepByStep =
  (steps: ReadonlyArray<ExtractStep>): Extraction =>
  (start, memo) => {
    let list: List | undefined = start
    for (const { apply } of steps) {
      if (list === undefined) break
      const { items }: List = list
      list = memo.derive(list, apply, undefined, () => apply(items))
    }
    return list
  }

/** `firstOp` is the name of the first step. */
export const extractionOf = (steps: ReadonlyArray<ExtractStep>, firstOp: unknown): Extraction => {
  const plainly = stepByStep(steps)
  const firstWhole = steps.findIndex(({ isItemwise }) => !isItemwise)
  const itemwise = firstWhole < 0 ? steps : steps.slice(0, firstWhole)
  const rest = stepByStep(steps.slice(itemwise.length))

  if (firstOp === "toolUses") {
    const follow = followingCalls(applyAll(itemwise))
    return (start, memo) => {
      if (start.finishedCalls === undefined) return plainly(start, memo)
      const list = follow(start.finishedCalls)
      return list && rest(list, memo)
    }
  }
  if (firstOp !== "lines") return plainly
  const afterLines = applyAll(itemwise.slice(1))
  const mayKeepLineOf = steps[1]?.mayKeepLineOf
  return (start, memo) => {
    const whole = start.items[0]
    const text = whole?.value
    if (start.items.length !== 1 || !isString(text)) return plainly(start, memo)
    // A `file` source skips this shortcut. It is read again for every file of a diff, so the memo saves more.
    if (whole!.source !== "file" && mayKeepLineOf?.(text) === false) return memo.nothing
    if (text.length < longText) return plainly(start, memo)
    const list = memo.derive(start, afterLines, undefined, () => inBatches(whole!, text, afterLines))
    return list && rest(list, memo)
  }
}
