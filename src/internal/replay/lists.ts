// A session's lists grow with every call. Each item gets a hash that stands for the whole list up to that item. An
// entry can then refer to the items that the log already holds, and store only the new ones.
import { lineageOf, type Lineage } from "../core/callHistory.js"
import type { Fields } from "../core/values.js"
import { canonical, sha256 } from "./digest.js"
import type { Roots } from "./format.js"

/**
 * A list of at most this many characters is stored whole, so it has the same hash as in version 1 of the format. The
 * limit for a call history is lower, because it grows with every call and each entry would repeat it.
 */
const longestWhole = { history: 1024, array: 32 * 1024 }

/** Returns, for each item, the hash of the list up to that item. `after` is the hash of any items before these. */
export const runningHashes = (items: ReadonlyArray<unknown>, roots: Roots, after: string = ""): Array<string> => {
  let hash = after
  return items.map((item) => (hash = sha256(hash + canonical(item, roots))))
}

/** The hashes of the lists that the log already holds. Forgetting one only costs space: its list is stored again. */
export interface HeldLists {
  readonly has: (hash: string) => boolean
  readonly hold: (hashes: ReadonlyArray<string>) => void
}

const heldInEachGeneration = 32_768

/**
 * Several hashes of each list are kept. If calls end out of order, or the last item changes, the next list continues
 * from a little before the end.
 */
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
  /** Identifies the roots and the masking with which the hashes were made. */
  readonly setting: string
  readonly hashes: Array<string>
  /** For each item, the length in characters of the list up to that item. */
  readonly sizes: Array<number>
}

interface HashedArray extends Hashed {
  items: ReadonlyArray<unknown>
}

const mostArrays = 256
const mostArrayCharacters = 64 * 1024 * 1024

/**
 * Returns the running hashes of a list, or `undefined` if the list is short enough to store whole. The result may have
 * more hashes than the list has items. `covered` gives the part of an item to hash, and must not change unless
 * `setting` does.
 */
export type HashList = <Item>(
  items: ReadonlyArray<Item>,
  how: { readonly roots: Roots; readonly setting: string; readonly covered: (item: Item) => unknown }
) => ReadonlyArray<string> | undefined

const startOfHistory = ({ derived }: Lineage, setting: string): Hashed => {
  if (!derived.has(setting)) derived.set(setting, { setting, hashes: [], sizes: [] })
  return derived.get(setting) as Hashed
}

/**
 * Makes a hasher that hashes each item only once. A call history caches its own hashes. A plain array is compared with
 * the arrays that were hashed recently.
 */
export const makeListHasher = (): HashList => {
  /** The most recently used array comes first. */
  let arrays: Array<HashedArray> = []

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
    const history = lineageOf(items)
    const hashed = history === undefined ? startOfArray(items, setting) : startOfHistory(history, setting)
    const { hashes, sizes } = hashed
    // All items are serialised before any hash is added, so that a failure leaves the cached list unchanged.
    const written = items.slice(hashes.length).map((item) => canonical(covered(item), roots))
    for (const text of written) {
      hashes.push(sha256((hashes.at(-1) ?? "") + text))
      sizes.push((sizes.at(-1) ?? 0) + text.length)
    }
    if (history === undefined) remember(hashed as HashedArray, items)
    return sizes[items.length - 1]! > longestWhole[history === undefined ? "array" : "history"] ? hashes : undefined
  }
}
