import { expect, it } from "vitest"
import { parseYaml } from "../../../../src/internal/engine/config/yaml.js"
import { makeJudge } from "../../../../src/internal/engine/judge/check.js"
import { create, forbid, inputOf } from "../../../support/calls.js"
import { project, write } from "../../../support/project.js"
import { check, checkIn } from "../support.js"

const input = inputOf(create("f", "a"))

it.each(["polydeukes.config.yaml", "layer"])("a change to %s counts on the next call", (name) => {
  const [root, judge] = [project({ "polydeukes.config.yaml": {}, layer: {} }), makeJudge()]
  const sound = (re: string) => JSON.stringify({ disciplines: [forbid(re)] })
  const tags = [sound("b"), sound("a"), sound("b"), `${sound("b")}]`].map((text) => {
    write(root, { [name]: text })
    return checkIn(root, { input, configLayer: "layer" }, judge)._tag
  })
  expect(tags).toEqual(["Upheld", "Blocked", "Upheld", "Blocked"])
})

it("an alias may be a key", () => expect(parseYaml("a: &k b\n*k : c")).toEqual({ a: "b", b: "c" }))

it.each(["[]", "x".repeat(5000)].map((seed, i) => [i, seed]))("aliases that multiply are refused (%d)", (_, seed) => {
  const lists = Array.from({ length: 8 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`)}]`)
  const config = `adapters: { x: { a0: &a0 ${seed}, ${lists.join(", ")} } }`
  expect(check(config, { input })).toMatchObject({ fault: "ConfigInvalid", reason: expect.stringMatching(/aliases/) })
})

it("a mechanism that does not fit is told which would", () => {
  const misnamed = forbid("a")
  misnamed.declare.mechanism = "pairing"
  expect(check({ disciplines: [misnamed] }, { input }).reason).toContain(
    "would fit 'self-absolution-ban', 'added-only'"
  )
})
