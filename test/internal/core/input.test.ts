import * as Arbitrary from "@effect/schema/Arbitrary"
import * as Schema from "@effect/schema/Schema"
import { Either, FastCheck as fc } from "effect"
import { expect, it } from "vitest"
import { CovenantInput } from "../../../src/CovenantInput.js"
import { makeCallHistory } from "../../../src/internal/core/callHistory.js"
import { copyInput } from "../../../src/internal/core/input.js"
import { NoAnswer } from "../../../src/internal/core/outcome.js"
import { inputOf } from "../../support/calls.js"

const containersIn = (json) =>
  typeof json === "object" && json !== null ? [json, ...Object.values(json).flatMap(containersIn)] : []

it("the plain validator accepts exactly what the schema does", () => {
  const decode = Schema.decodeUnknownEither(CovenantInput, { onExcessProperty: "error" })
  const replacement = fc.constantFrom(undefined, null, 1, "create", true, [], ["a"], {})
  const seen = new Set()
  fc.assert(
    fc.property(Arbitrary.make(CovenantInput), fc.nat(), fc.nat(), replacement, (valid, where, which, value) => {
      const input = JSON.parse(JSON.stringify(valid, (key, each) => (key === "args" ? {} : each)))
      const containers = containersIn(input)
      const container = containers[where % containers.length]
      const keys = [...Object.keys(container), Array.isArray(container) ? container.length : "stray"]
      container[keys[which % keys.length]] = value
      const json = JSON.parse(JSON.stringify(input))
      const isAccepted = !(copyInput(json) instanceof NoAnswer)
      seen.add(isAccepted)
      expect(isAccepted).toBe(Either.isRight(decode(json)))
    }),
    { seed: 20261226, numRuns: 400 }
  )
  expect(seen.size).toBe(2)
})

const withHistory = (toolCalls) => copyInput({ ...inputOf(), session: { userMessages: [], toolCalls } })

it("a history is shared and uncounted, and later changes to a call do not reach it", () => {
  const [history, args] = [makeCallHistory(), { content: "x".repeat(2 ** 25) }]
  for (let i = 0; i < 3; i++) history.append({ name: "write", args, succeeded: true })
  const snapshot = history.snapshot()
  args.content = "changed"
  history.append({ name: "read" })
  expect(withHistory(snapshot).session.toolCalls).toBe(snapshot)
  expect([snapshot.length, snapshot[0].args.content.length]).toEqual([3, 2 ** 25])
  expect(withHistory([...snapshot])).toMatchObject({ kind: "TooLarge" })
})

it("a history with a call that JSON cannot carry is refused by its place", () => {
  const history = makeCallHistory()
  history.append({ name: "read", args: { offset: NaN } })
  expect(withHistory(history.snapshot()).reason).toContain("input.session.toolCalls[0].args.offset is NaN")
})
