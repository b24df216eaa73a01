import { onlyIn } from "./combinators.js"
import { identity, type Item, type List, orderOf, valuesOf } from "./items.js"

/** An item that breaks a relation. */
export interface Offender extends Item {
  readonly side?: "left" | "right"
  readonly before?: unknown
}

export interface Relation {
  /** The config keys that name the relation's extracts. `options` lists its other keys. */
  readonly operands: ReadonlyArray<string>
  readonly options?: ReadonlyArray<string>
  /**
   * Returns the items that break the relation. A relation with one operand gets that list as both `a` and `b`, except
   * for `unchanged`, which gets the lists from before and after the change.
   */
  readonly offenders: (
    a: List,
    b: List,
    entry: { readonly of: string; readonly strict: boolean }
  ) => ReadonlyArray<Offender>
}

const missingFrom = (a: List, b: List): Array<Item> => a.items.filter(({ value }) => !valuesOf(b).has(identity(value)))

// The order matters: the message for an unknown relation lists them in this order, as pdks does.
export const relations: Readonly<Record<string, Relation>> = {
  empty: { operands: ["of"], offenders: ({ items }) => items },
  nonEmpty: {
    operands: ["of"],
    offenders: ({ items }, _, { of }) => (items.length > 0 ? [] : [{ key: of, value: null }])
  },
  equal: {
    operands: ["of"],
    offenders: (a, b) => [
      ...missingFrom(a, b).map((item): Offender => ({ ...item, side: "left" })),
      ...missingFrom(b, a).map((item): Offender => ({ ...item, side: "right" }))
    ]
  },
  subset: { operands: ["of", "in"], offenders: missingFrom },
  implies: { operands: ["of", "requires"], offenders: onlyIn },
  ordered: {
    operands: ["of"],
    options: ["strict"],
    offenders: ({ items }, _, { strict }) => {
      const compare = orderOf(items)
      return items.filter((item, i) => i > 0 && compare(item, items[i - 1]!) < (strict ? 1 : 0))
    }
  },
  unchanged: {
    operands: ["of"],
    offenders: (pre, post) => {
      const before = new Map(pre.items.map(({ key, value }) => [key, value]))
      return post.items
        .filter(({ key, value }) => before.has(key) && identity(before.get(key)) !== identity(value))
        .map((item) => ({ ...item, before: before.get(item.key) }))
    }
  }
}
