// `onlyIn` with `count` lets each old item cancel the first equal new item. That gives the right verdict, but the item
// that is left over may be one that was already in the file. For findings, this file cancels the same number of items
// and chooses them by position, so that a finding points at the line that was added.
import { spend } from "../runtime/deadline.js"
import { keptLines } from "./alignment.js"
import { type Combinator, onlyInCounted } from "./combinators.js"
import { type Item, stringForm } from "./items.js"
import { lineIndexOf, wholeOf } from "./locate.js"

interface Occurrence {
  readonly item: Item
  readonly index: number
  readonly line: string
}

// Above these sizes the search would cost too much, so a finding may point at an older occurrence.
const mostOccurrences = 100_000
const longestText = 4_000_000
const mostComparisons = 250_000

const likeness = (a: string, b: string): number => {
  const shorter = Math.min(a.length, b.length, 400)
  let [start, end] = [0, 0]
  while (start < shorter && a[start] === b[start]) start++
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++
  return (start + end) / Math.max(a.length, b.length, 1)
}

const groupBy = <A, K>(values: Iterable<A>, keyOf: (value: A) => K): Map<K, Array<A>> => {
  const groups = new Map<K, Array<A>>()
  for (const value of values) {
    const key = keyOf(value)
    if (!groups.get(key)?.push(value)) groups.set(key, [value])
  }
  return groups
}

/**
 * Lets each old occurrence cancel one present occurrence, and returns the rest. An occurrence on an unchanged line is
 * matched first, then one on a line that moved, and then one on the most similar line.
 */
const leftOver = (old: Array<Occurrence>, present: Array<Occurrence>, kept: Map<number, number>): Array<Item> => {
  const [unused, left] = [new Set(old), new Set(present)]
  const cancel = (before: Occurrence, after: Occurrence | undefined): void => {
    if (after !== undefined && unused.has(before) && left.delete(after)) unused.delete(before)
  }
  const byIndex = groupBy(present.toReversed(), ({ index }) => index)
  for (const before of unused) cancel(before, byIndex.get(kept.get(before.index) ?? -1)?.pop())
  const byLine = groupBy([...left].reverse(), ({ line }) => line)
  for (const before of unused) cancel(before, byLine.get(before.line)?.pop())
  if (unused.size * left.size <= mostComparisons) {
    spend(3000 * unused.size * left.size)
    const pairs = [...unused].flatMap((before) =>
      [...left].map((after) => ({ before, after, score: likeness(before.line, after.line) }))
    )
    for (const { before, after } of pairs.sort((a, b) => b.score - a.score)) cancel(before, after)
  }
  return [...left].slice(unused.size).map(({ item }) => item)
}

/** Returns the text of `source` if all the items came from it, and if it is small enough to search. */
const commonText = (items: ReadonlyArray<Item>, source: "pre" | "post"): string | undefined => {
  const isCommon = items.length > 0 && items.every((item) => wholeOf(item).source === source)
  const text = isCommon && items.length <= mostOccurrences ? stringForm(wholeOf(items[0]!).value) : undefined
  return text !== undefined && text.length <= longestText ? text : undefined
}

export const newOccurrences: Combinator = (a, b) => {
  const counted = onlyInCounted(a, b)
  if (counted.length > mostOccurrences) return counted
  const keys = new Set(counted.map(({ key }) => key))
  const [present, old] = [a.items.filter(({ key }) => keys.has(key)), b.items.filter(({ key }) => keys.has(key))]
  const [post, pre] = [commonText(present, "post"), commonText(old, "pre")]
  if (post === undefined || pre === undefined) return counted

  spend(1000 * (post.length + pre.length))
  const [after, before] = [post.split(/\r?\n/), pre.split(/\r?\n/)]
  const byKey = (items: ReadonlyArray<Item>, lines: ReadonlyArray<string>) => {
    const occurrences = items.map((item): Occurrence => {
      const index = lineIndexOf(item) ?? 0
      return { item, index, line: lines[index]!.trim() }
    })
    return groupBy(occurrences, ({ item }) => item.key)
  }
  const [kept, oldByKey] = [keptLines(before, after), byKey(old, before)]
  const added = [...byKey(present, after)].flatMap(([key, group]) => leftOver(oldByKey.get(key) ?? [], group, kept))
  const isAdded = new Set(added)
  return present.filter((item) => isAdded.has(item))
}
