import { onlyIn } from "./combinators.js"
import { identity, type Item, type List, orderOf, valuesOf } from "./items.js"

/** An item that violates a relation. */
export interface Witness extends Item {
  readonly side?: "left" | "right"
  readonly before?: unknown
}

export interface Relation {
  /** The keys that name its extracts, then those of its options. */
  readonly operands: ReadonlyArray<string>
  readonly options?: ReadonlyArray<string>
  /** A relation with one operand gets it as both lists, and a paired one gets its two sides. */
  readonly witnesses: (
    a: List,
    b: List,
    entry: { readonly of: string; readonly strict: boolean }
  ) => ReadonlyArray<Witness>
}

const missingFrom = (a: List, b: List): Array<Item> => a.items.filter(({ value }) => !valuesOf(b).has(identity(value)))

// In the order in which a fault lists them.
export const relations: Readonly<Record<string, Relation>> = {
  empty: { operands: ["of"], witnesses: ({ items }) => items },
  nonEmpty: {
    operands: ["of"],
    witnesses: ({ items }, _, { of }) => (items.length > 0 ? [] : [{ key: of, value: null }])
  },
  equal: {
    operands: ["of"],
    witnesses: (a, b) => [
      ...missingFrom(a, b).map((item): Witness => ({ ...item, side: "left" })),
      ...missingFrom(b, a).map((item): Witness => ({ ...item, side: "right" }))
    ]
  },
  subset: { operands: ["of", "in"], witnesses: missingFrom },
  implies: { operands: ["of", "requires"], witnesses: onlyIn },
  ordered: {
    operands: ["of"],
    options: ["strict"],
    witnesses: ({ items }, _, { strict }) => {
      const compare = orderOf(items)
      return items.filter((item, i) => i > 0 && compare(item, items[i - 1]!) < (strict ? 1 : 0))
    }
  },
  unchanged: {
    operands: ["of"],
    witnesses: (pre, post) => {
      const before = new Map(pre.items.map(({ key, value }) => [key, value]))
      return post.items
        .filter(({ key, value }) => before.has(key) && identity(before.get(key)) !== identity(value))
        .map((item) => ({ ...item, before: before.get(item.key) }))
    }
  }
}
