import { expect, it } from "@effect/vitest"
import { Effect, Fiber, Layer, TestClock } from "effect"
import { Empty, Found, Memory, memorySearch } from "../src/index.js"
import * as NodePdks from "../src/NodePdks.js"
import * as TestSpawner from "../src/TestSpawner.js"
import { hit } from "./support/calls.js"

const scripted = (name: string, body) => it.effect(name, () => Effect.gen(body).pipe(Effect.provide(TestSpawner.layer)))

const search = (options = {}) => Effect.merge(memorySearch({ root: "/project", query: "a b", ...options }))

scripted("the query is one argument that cannot be read as a flag, and stdin is empty", function* () {
  for (const options of [{}, { query: "--limit", limit: 5 }, { query: "-x; $(id)" }, { query: "" }])
    yield* search(options)
  const calls = yield* TestSpawner.calls
  expect(calls.map(({ args }) => args.join("|"))).toEqual([
    "memory|search|a b|--json",
    "memory|search| --limit|--json|--limit|5",
    "memory|search|-x; $(id)|--json",
    "memory|search||--json"
  ])
  expect([calls[0].cwd, calls[0].stdin.length]).toEqual(["/project", 0])
})

scripted("hits keep their order and further fields, and only an empty array is Empty", function* () {
  const hits = [{ ...hit, id: "z", score: 1 }, hit] as const
  yield* TestSpawner.script(
    TestSpawner.hits(hits),
    TestSpawner.output({ status: 0, stdout: '{"results":[],"took":1}\n' })
  )
  expect(yield* search()).toStrictEqual(new Found({ hits }))
  expect(yield* search()).toBeInstanceOf(Empty)
})

const results = (...hits) => JSON.stringify({ results: hits })
const unreadable = {
  nothing: "",
  prose: "no results",
  "a bare array": "[]",
  "null results": '{"results":null}',
  "a BOM": '\uFEFF{"results":[]}',
  "a hit with no id": results({ ...hit, id: undefined }),
  "another trust": results(hit, { ...hit, trust: "high" })
}
for (const [name, stdout] of Object.entries(unreadable)) {
  scripted(`${name} is Unavailable, with what was printed`, function* () {
    yield* TestSpawner.script(TestSpawner.output({ status: 0, stdout }))
    expect(yield* search()).toMatchObject({
      _tag: "Unavailable",
      kind: "InvalidOutput",
      reason: expect.stringContaining(stdout)
    })
  })
}

scripted("every other fault is Unavailable, of its kind", function* () {
  const faults = [
    [
      "InvalidOutput",
      TestSpawner.output({ status: 0, stdout: Buffer.from(results({ ...hit, id: "\xff" }), "latin1") })
    ],
    [
      "TooLarge",
      TestSpawner.output({ status: 0, stdout: `{"results":[],"zero":-0,"a":${"[".repeat(300)}${"]".repeat(300)}}` })
    ],
    ["Status", TestSpawner.output({ status: 2, stdout: results() })],
    ["Signal", TestSpawner.output({ status: null })],
    ["NotFound", TestSpawner.failure("NotFound", "gone")],
    ["Spawn", Effect.die("boom")],
    ["Timeout", TestSpawner.hang]
  ] as const
  for (const [kind, reply] of faults) {
    yield* TestSpawner.script(reply)
    const fiber = yield* Effect.fork(search({ timeout: 5 }))
    yield* TestClock.adjust(5)
    expect(yield* Fiber.join(fiber)).toMatchObject({ _tag: "Unavailable", kind })
  }
})

scripted("a bad limit or query spawns nothing", function* () {
  for (const options of [
    ...[0, -1, 1.5, NaN, 2 ** 53, "5"].map((limit) => ({ limit })),
    { query: "a\0" },
    { query: "\uD800" }
  ]) {
    expect(yield* search(options)).toMatchObject({ _tag: "Unavailable", kind: "InvalidInput" })
  }
  expect(yield* TestSpawner.calls).toEqual([])
})

it.effect("Memory.layer takes any resolver and spawner", () =>
  Effect.gen(function* () {
    yield* search({ executable: "pdks" })
    expect((yield* TestSpawner.calls)[0].command).toBe(`${process.cwd()}/pdks`)
  }).pipe(
    Effect.provide(
      Memory.layer.pipe(Layer.provideMerge(TestSpawner.layerSpawner), Layer.provide(NodePdks.layerResolver))
    )
  )
)
