// Caches the lists that one check computes. Several rules can then share the lines of a file. A list that is the same
// for every call, such as `changes`, is processed once for the check instead of once for each file.
import { spend } from "../runtime/deadline.js"
import { ensureFewItems, type Item, type List } from "./items.js"

export interface Memo {
  /** The one empty list of this check. Sharing it lets all files share the results that are computed from it. */
  readonly nothing: List
  /**
   * Returns the cached result of `operation` on `list`, or calls `make` to compute it. `other` is the second list of a
   * combinator or a relation.
   */
  readonly derive: (
    list: List,
    operation: unknown,
    other: List | undefined,
    make: () => ReadonlyArray<Item> | undefined
  ) => List | undefined
  /** Empties the cache if it has grown large. It is called between rules, so that each rule has memory to work in. */
  readonly trim: () => void
}

const mostKeptBetweenRules = 500_000

// To clear a list's cache later, the memo must keep a reference to the list. Short lists are not tracked, so that the
// garbage collector can free them along with their file.
const mostNotWorthForgetting = 32

export const makeMemo = (): Memo => {
  let holders: Array<List> = []
  let size = 0
  return {
    nothing: { items: [] },
    derive: (list, operation, other, make) => {
      const known = list.derived?.get(operation)
      if (known !== undefined && known.other === other) return known.list
      // Items are looked up in the second list through an index, which stays in memory and so counts too.
      const indexed = other === undefined || other === list || other.index !== undefined ? 0 : other.items.length
      ensureFewItems((size += indexed + 1))
      spend(1000 * (list.items.length + indexed + 1))
      const items = make()
      if (items !== list.items) ensureFewItems((size += items?.length ?? 0))
      if ((items?.length ?? 0) + (other?.items.length ?? 0) > mostNotWorthForgetting) holders.push(list)
      const made = items && { items }
      list.derived = (list.derived ?? new Map()).set(operation, { other, list: made })
      return made
    },
    trim: () => {
      if (size <= mostKeptBetweenRules) return
      for (const list of holders) list.derived = undefined
      holders = []
      size = 0
    }
  }
}
