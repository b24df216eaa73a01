import { spend } from "../runtime/deadline.js"
import { ensureFewItems, identity, type Item, keysOf, type List } from "./items.js"

export type Combinator = (a: List, b: List) => ReadonlyArray<Item>

export const union: Combinator = (a, b) => {
  spend(10 * b.items.length)
  return a.items.concat(b.items)
}

export const intersect: Combinator = (a, b) => a.items.filter(({ key }) => keysOf(b).has(key))

export const onlyIn: Combinator = (a, b) => a.items.filter(({ key }) => !keysOf(b).has(key))

/** Each item of `b` cancels one item of `a` that has the same key, and if possible the same value. */
export const onlyInCounted: Combinator = (a, b) => {
  if (a.items.length === 0 || b.items.length === 0) return a.items
  // The maps below take about three times the memory of the items that they count.
  ensureFewItems(a.items.length + 3 * b.items.length)
  spend(1000 * b.items.length)
  const unused = new Map<string, { total: number; readonly byValue: Map<unknown, number> }>()
  for (const { key, value } of b.items) {
    const pool = unused.get(key) ?? { total: 0, byValue: new Map<unknown, number>() }
    const same = identity(value)
    pool.total++
    pool.byValue.set(same, (pool.byValue.get(same) ?? 0) + 1)
    unused.set(key, pool)
  }
  const unmatched = a.items.filter(({ key, value }) => {
    const pool = unused.get(key)
    const same = identity(value)
    const left = pool?.byValue.get(same)
    if (pool === undefined || !left) return true
    pool.total--
    pool.byValue.set(same, left - 1)
    return false
  })
  return unmatched.filter(({ key }) => {
    const pool = unused.get(key)
    return pool === undefined || pool.total-- <= 0
  })
}
