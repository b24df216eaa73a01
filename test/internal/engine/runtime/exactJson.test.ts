import { expect, it } from "vitest"
import { parseExactJson, printExactJson } from "../../../../src/internal/engine/runtime/exactJson.js"
import { create, inputOf } from "../../../support/calls.js"
import { run, rule, source } from "../support.js"

const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth)

it.each(['{"2":18446744073709551615,"1":[-9007199254740993,"9007199254740993"]}', '"\\\\ud800"', nested(127)])(
  "%s is kept exactly",
  (text) => expect(printExactJson(parseExactJson(text))).toBe(text)
)

it.each(["[-1e999]", '"\\ud800"', '{"\\udc00":1}', nested(128), "{12345678901234567:1}", '"open'])(
  "%s is invalid",
  (text) => expect(parseExactJson(text)).toBeInstanceOf(SyntaxError)
)

it("a config's large integer is compared exactly", () => {
  const x = source("post", { op: "json" }, { op: "filter", when: [{ field: "id", eq: "ID" }] })
  const config = JSON.stringify({ disciplines: [rule({ x })] }).replace('"ID"', "9007199254740993")
  const status = (id: string) => run(config, inputOf(create("a", `{"id":${id}}`))).status
  expect(["9007199254740993", "9007199254740992"].map(status)).toEqual([2, 0])
})

it("stdin with a lone surrogate is unreadable", () => expect(run({}, inputOf(create("a", "\ud800"))).status).toBe(3))
