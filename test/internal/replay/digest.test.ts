import canonicalize from "canonicalize"
import { expect, it } from "vitest"
import { canonical } from "../../../src/internal/replay/digest.js"

it("writes what a library for RFC 8785 writes", () => {
  let seed = 11
  const pick = (choices) => choices[(seed = (seed * 48_271) % 2_147_483_647) % choices.length]
  const words = ["", "a", "a,b", "b", "B", "10", "9", "é", "😀", "\uffff", '"\\\n\0', "__proto__", "x".repeat(300)]
  const several = (make) => Array.from({ length: pick([0, 1, 2, 4]) }, make)
  const value = (depth: number) =>
    pick([
      () => pick([null, true, 0, -1.5, 1e21, 1e-7, ...words]),
      () => (depth > 0 ? several(() => value(depth - 1)) : []),
      () => (depth > 0 ? Object.fromEntries(several(() => [pick(words), value(depth - 1)])) : {})
    ])()
  for (let round = 0; round < 2000; round++) {
    const json = value(4)
    expect(canonical(json, [])).toBe(canonicalize(json))
  }
})
