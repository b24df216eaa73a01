import * as Schema from "@effect/schema/Schema"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Blocked, checkChangeSet, Empty, Unavailable, Unjudged, Upheld, Verdict, verdict } from "../src/index.js"
import * as TestSpawner from "../src/TestSpawner.js"

const encode = Schema.encodeSync(Verdict.Verdict)
const decode = Schema.decodeUnknownSync(Verdict.Verdict)
const finding = { rule: "no-any", level: "block", message: "adds any", path: "a.ts", line: 3 } as const

it.each([
  [Upheld, { advisories: "" }, '{"advisories":"","_tag":"Upheld"}'],
  [Blocked, { reason: "no" }, '{"reason":"no","_tag":"Blocked"}']
])(
  "a verdict with no findings has an empty list, also one that was stored with no such key",
  (Class, fields, stored) => {
    const made = [new Class(fields), new Class({ ...fields, findings: [] }), decode(JSON.parse(stored))]
    for (const each of made) {
      expect(each.findings).toEqual([])
      expect(encode(each)).toStrictEqual({ ...JSON.parse(stored), findings: [] })
    }
  }
)

it("findings and a fault survive a trip through JSON", () => {
  const blocked = new Blocked({ reason: "no", findings: [finding], fault: "ConfigInvalid" })
  const back = decode(JSON.parse(JSON.stringify(encode(blocked))))
  expect([back instanceof Blocked, back.findings, back.fault]).toEqual([true, [finding], "ConfigInvalid"])
})

it("each guard knows its own outcome and no other", () => {
  const failure = { kind: "Timeout", reason: "" } as const
  const values = [new Upheld({ advisories: "" }), new Blocked(failure), new Unjudged(failure), new Empty()]
  const others = [new Unavailable(failure), { _tag: "Upheld" }, undefined]
  const guards = [Verdict.isUpheld, Verdict.isBlocked, Verdict.isUnjudged, Verdict.isEmpty]
  expect(guards.map((isIt) => [...values, ...others].filter(isIt))).toEqual(values.map((value) => [value]))
  expect([others.filter(Verdict.isUnavailable).length, values.some(Verdict.isFound)]).toEqual([1, false])
})

it.effect("findings can be scripted, and never decide the verdict", () =>
  Effect.gen(function* () {
    yield* TestSpawner.script(TestSpawner.blocked("no", [finding]), TestSpawner.upheld("", [finding]))
    yield* TestSpawner.script(TestSpawner.blocked("first"), TestSpawner.blocked("second"))
    const outcomes = yield* Effect.replicateEffect(verdict(checkChangeSet({ repoRoot: ".", diff: "" })), 4)
    expect(outcomes.map(({ _tag, findings }) => [_tag, findings])).toEqual([
      ["Blocked", [finding]],
      ["Upheld", [finding]],
      ["Blocked", []],
      ["Blocked", []]
    ])
  }).pipe(Effect.provide(TestSpawner.layer))
)
