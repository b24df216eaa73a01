// What one check has worked out from its lists. Rules share the lines of a file that way, and a list that outlives a
// call, such as that of `changes`, is processed once for the check and not once for each file.
import { spend } from "../runtime/deadline.js"
import { ensureFewItems, type Item, type List } from "./items.js"

export interface Memo {
  /** The empty list. All the files of a check share it, and so share what is derived from it. */
  readonly nothing: List
  /** Remembers what `operation` made of `list` and, for a combinator or a relation, of `other`. */
  readonly derive: (
    list: List,
    operation: unknown,
    other: List | undefined,
    make: () => ReadonlyArray<Item> | undefined
  ) => List | undefined
  /** Forgets everything if it has grown large. Called between rules, so that each has room. */
  readonly trim: () => void
}

const mostKeptBetweenRules = 500_000

// To forget a list later, the memo must hold on to it. A small file's lists are better left to die with the file.
const mostNotWorthForgetting = 32

export const makeMemo = (): Memo => {
  let holders: Array<List> = []
  let size = 0
  return {
    nothing: { items: [] },
    derive: (list, operation, other, make) => {
      const known = list.derived?.get(operation)
      if (known !== undefined && known.other === other) return known.list
      // The second list is looked up in, and the index for that is kept with it.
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
