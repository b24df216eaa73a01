import { expect, it } from "vitest"
import { readQuery } from "../../../../src/internal/engine/search/terms.js"

it.each<[string, Array<string>, boolean]>([
  [" Retry\tpolicy ", ["retry", "policy"], true],
  [".env --force a.b 약속", [".env", "--force", "a.b", "약속"], true],
  ["Why is THE cache's `size` (bounded)...?", ["cache", "size", "bounded"], false],
  ["“lock’s” read·write", ["lock", "read", "write"], false],
  ["kiwi KIWI x 😀 plum", ["kiwi", "plum"], false],
  ["to be or not to be?", ["to", "be", "or", "not", "be?"], true],
  ["", [], true]
])("reads %j", (query, terms, isLiteral) => expect(readQuery(query)).toEqual({ terms, isLiteral }))
