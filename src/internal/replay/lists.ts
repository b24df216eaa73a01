// A session's lists grow with every call. Each item has a hash that stands for the list up to it, so that an entry can
// name the items that the log already holds, and store only the rest.
import { type History, historyOf } from "../core/history.js"
import type { Fields } from "../core/values.js"
import { canonical, sha256 } from "./digest.js"
import type { Roots } from "./format.js"

/**
 * A list whose items take no more characters than this is stored whole, and so keeps the hash that version 1 gave it.
 * Each entry then repeats it, which a host's history cannot afford for long: it grows with every call.
 */
const longestWhole = { history: 1024, array: 32 * 1024 }

/** The hash of the list up to each item. `after` stands for any items before these. */
export const runningHashes = (items: ReadonlyArray<unknown>, roots: Roots, after: string = ""): Array<string> => {
  let hash = after
  return items.map((item) => (hash = sha256(hash + canonical(item, roots))))
}

/** The hashes that a writer can continue from. Forgetting one costs space, as its list is then stored again. */
export interface HeldLists {
  readonly has: (hash: string) => boolean
  readonly hold: (hashes: ReadonlyArray<string>) => void
}

const heldInEachGeneration = 32_768

/** Calls that end out of order, and a last item that changes, continue from a little before the end. */
const heldOfEachList = 16

export const makeHeldLists = (): HeldLists => {
  let [older, newer] = [new Set<string>(), new Set<string>()]
  return {
    has: (hash) => newer.has(hash) || older.has(hash),
    hold: (hashes) => {
      if (newer.size > heldInEachGeneration) [older, newer] = [newer, new Set()]
      for (const hash of hashes.slice(-heldOfEachList)) newer.add(hash)
    }
  }
}

const isSameJson = (a: unknown, b: unknown): boolean => {
  if (a === b) return true
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false
  if (Array.isArray(a) !== Array.isArray(b)) return false
  let unmatched = 0
  for (const key in a) {
    if (!Object.hasOwn(b, key) || !isSameJson((a as Fields)[key], (b as Fields)[key])) return false
    unmatched++
  }
  return unmatched === Object.keys(b).length
}

const sharedLength = (a: ReadonlyArray<unknown>, b: ReadonlyArray<unknown>): number => {
  let length = 0
  while (length < a.length && length < b.length && isSameJson(a[length], b[length])) length++
  return length
}

interface Hashed {
  /** The roots and the globs that the hashes were made under. */
  readonly setting: string
  readonly hashes: Array<string>
  /** The characters that the list takes up to each item. */
  readonly sizes: Array<number>
}

interface HashedArray extends Hashed {
  items: ReadonlyArray<unknown>
}

const mostArrays = 256
const mostArrayCharacters = 64 * 1024 * 1024

/**
 * The running hashes of a list, which may go on past its end, or `undefined` for a short list. `covered` gives the
 * part of an item that is hashed, and is the same for one `setting`.
 */
export type HashList = <Item>(
  items: ReadonlyArray<Item>,
  how: { readonly roots: Roots; readonly setting: string; readonly covered: (item: Item) => unknown }
) => ReadonlyArray<string> | undefined

/** Hashes each item once: a history is known by its identity, and a plain array by comparing it with recent ones. */
export const makeListHasher = (): HashList => {
  const histories = new WeakMap<History, Array<Hashed>>()
  /** The most recently used comes first. */
  let arrays: Array<HashedArray> = []

  const startOfHistory = (history: History, setting: string): Hashed => {
    const known = histories.get(history) ?? []
    const found = known.find((each) => each.setting === setting)
    if (found === undefined) histories.set(history, [...known, { setting, hashes: [], sizes: [] }])
    return found ?? histories.get(history)!.at(-1)!
  }

  const startOfArray = (items: ReadonlyArray<unknown>, setting: string): HashedArray => {
    let best: HashedArray = { setting, hashes: [], sizes: [], items: [] }
    let shared = 0
    for (const known of arrays) {
      const length = known.setting === setting ? sharedLength(known.items, items) : 0
      if (length === known.items.length || length === items.length) return known
      if (length > shared) [best, shared] = [known, length]
    }
    return { setting, hashes: best.hashes.slice(0, shared), sizes: best.sizes.slice(0, shared), items: [] }
  }

  const remember = (hashed: HashedArray, items: ReadonlyArray<unknown>): void => {
    if (items.length > hashed.items.length) hashed.items = items.slice()
    let characters = 0
    const others = arrays.filter(
      (known) => known !== hashed && (characters += known.sizes.at(-1)!) < mostArrayCharacters
    )
    arrays = [hashed, ...others.slice(0, mostArrays)]
  }

  return (items, { roots, setting, covered }) => {
    if (items.length === 0) return undefined
    const history = historyOf(items)
    const hashed = history === undefined ? startOfArray(items, setting) : startOfHistory(history, setting)
    const { hashes, sizes } = hashed
    // All are written before any is added, so that an item which cannot be leaves the remembered list as it was.
    const written = items.slice(hashes.length).map((item) => canonical(covered(item), roots))
    for (const text of written) {
      hashes.push(sha256((hashes.at(-1) ?? "") + text))
      sizes.push((sizes.at(-1) ?? 0) + text.length)
    }
    if (history === undefined) remember(hashed as HashedArray, items)
    return sizes[items.length - 1]! > longestWhole[history === undefined ? "array" : "history"] ? hashes : undefined
  }
}
