// Runs a pipeline's steps. Three shortcuts give the same items as the plain way, for less time or memory.
import { isString } from "../../core/values.js"
import { followingCalls } from "./conversation.js"
import { ensureFewItems, type Item, type List } from "./items.js"
import type { Memo } from "./memo.js"
import { forEachLine, type Step } from "./stepKinds.js"

/** `undefined` means that a value is not valid JSON. */
export type Extraction = (start: List, memo: Memo) => List | undefined

type Apply = Step["apply"]

const longText = 256 * 1024
const linesPerBatch = 4096

/** Takes a long text's lines a batch at a time, so that only those which `apply` keeps are ever held together. */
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
  (steps: ReadonlyArray<Step>): Apply =>
  (items) =>
    steps.reduce<ReadonlyArray<Item> | undefined>((current, { apply }) => current && apply(current), items)

const stepByStep =
  (steps: ReadonlyArray<Step>): Extraction =>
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
export const extractionOf = (steps: ReadonlyArray<Step>, firstOp: unknown): Extraction => {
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
    // A bound file is read for every file of a diff, and gains more from the memo.
    if (whole!.source !== "file" && mayKeepLineOf?.(text) === false) return memo.nothing
    if (text.length < longText) return plainly(start, memo)
    const list = memo.derive(start, afterLines, undefined, () => inBatches(whole!, text, afterLines))
    return list && rest(list, memo)
  }
}
