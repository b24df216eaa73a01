import * as Arbitrary from "@effect/schema/Arbitrary"
import * as Source from "@effect/schema/Schema"
import { expect, it } from "@effect/vitest"
import * as FastCheck from "effect/FastCheck"
import * as Schema from "effect/Schema"
import { CovenantInput } from "../src/CovenantInput.js"
import { toEffectSchema } from "../src/SchemaBridge.js"
import { Blocked, SearchResult, Verdict } from "../src/Verdict.js"

for (const [name, source] of Object.entries({ Verdict, SearchResult, CovenantInput })) {
  it(`encodes and decodes ${name} as the original does`, () => {
    const bridged = toEffectSchema(source)
    FastCheck.assert(
      FastCheck.property(Arbitrary.make(source), (value) => {
        const encoded = Source.encodeSync(source)(value)
        expect(Schema.encodeSync(bridged)(value)).toEqual(encoded)
        expect(Schema.decodeSync(bridged)(encoded)).toStrictEqual(Source.decodeSync(source)(encoded))
      }),
      { seed: 1, numRuns: 30 }
    )
  })
}

it("nests in an effect/Schema, keeping classes and transformations", () => {
  const Row = Schema.Struct({ outcome: toEffectSchema(Verdict), count: toEffectSchema(Source.NumberFromString) })
  const row = Schema.decodeSync(Row)({ outcome: { _tag: "Blocked", reason: "no" }, count: "3" })
  expect(row.outcome).toBeInstanceOf(Blocked)
  expect(row.count).toBe(3)
})

it("refuses what the original refuses, and names the place", () => {
  const decode = (source, value) => () => Schema.decodeUnknownSync(toEffectSchema(source))(value)
  const tools = { mutating: [], shell: ["bash"], commandArgs: [] }
  expect(decode(CovenantInput, { toolCalls: [], subagentSpawns: [], userMessages: [], tools })).toThrow(
    /commandArgs.*must not be empty/s
  )
  const misspelt = { toolCalls: [{ name: "a", fileChnage: {} }], subagentSpawns: [], userMessages: [] }
  expect(() => Schema.encodeSync(toEffectSchema(CovenantInput))(misspelt)).toThrow(/fileChnage.*is unexpected/s)
  expect(decode(Verdict, { _tag: "Upheld" })).toThrow(/advisories.*is missing/s)
  expect(decode(SearchResult, { _tag: "Found", hits: [] })).toThrow(/hits/)
})
