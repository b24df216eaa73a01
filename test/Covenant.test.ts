import * as Schema from "@effect/schema/Schema"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Exit, Fiber, Layer, Metric, TestClock, Tracer } from "effect"
import { resolve } from "node:path"
import { inspect } from "node:util"
import * as Root from "../src/index.js"
import { checkChangeSet, checkCovenant, Covenant, ExecutableResolver, guard, Spawner, Verdict } from "../src/index.js"
import * as TestSpawner from "../src/TestSpawner.js"
import { create, hit, inputOf, judge, judgeDiff, outcome } from "./support/calls.js"

const scripted = (name: string, body) => it.effect(name, () => Effect.gen(body).pipe(Effect.provide(TestSpawner.layer)))

const input = inputOf(create("a.txt"))
const withArgs = (args) => inputOf({ name: "tool", args })
const nested = (depth: number) => Array.from({ length: depth }).reduce((inner) => [inner], 1)

describe("what is sent", () => {
  scripted("an input goes as JSON, unattended, under block, in the absolute root", function* () {
    yield* judge("some/root", input)
    const [call] = yield* TestSpawner.calls
    expect(call.args).toEqual(["covenant", "check", "--enforce", "block", "--unattended"])
    expect(call.cwd).toBe(resolve("some/root"))
    expect(Buffer.from(call.stdin).toString()).toBe(JSON.stringify(input))
  })

  scripted("a diff goes byte for byte, with the paths as given and in order", function* () {
    const bytes = Uint8Array.of(0xef, 0xbb, 0xbf, 0xff, 13, 10)
    yield* judgeDiff(".", bytes, { telemetryPath: "t log", configLayer: "../l.yaml", enforce: "advise" })
    yield* judgeDiff(".", "é\r\n")
    const [first, second] = yield* TestSpawner.calls
    expect(first.args.join("|")).toBe(
      "covenant|check|--diff|--enforce|advise|--config-layer|../l.yaml|--telemetry-path|t log"
    )
    expect([[...first.stdin], [...second.stdin]]).toEqual([[...bytes], [0xc3, 0xa9, 13, 10]])
  })

  scripted("key order and __proto__ survive, and undefined counts as absent", function* () {
    const args = JSON.parse('{"z":1,"__proto__":{"a":2}}')
    yield* judge(".", { userMessages: [], actor: undefined, subagentSpawns: [], toolCalls: [{ args, name: "t" }] })
    expect(Buffer.from((yield* TestSpawner.calls)[0].stdin).toString()).toBe(
      '{"userMessages":[],"subagentSpawns":[],"toolCalls":[{"args":{"z":1,"__proto__":{"a":2}},"name":"t"}]}'
    )
  })
})

describe("what is refused before anything is spawned", () => {
  const cycle: Record<string, unknown> = {}
  cycle.self = cycle
  const shared = Array.from({ length: 60 }).reduce((inner) => [inner, inner], "x".repeat(1000))
  const cases = [
    ["a world", { ...input, world: {} }, {}, "InvalidInput", "input.world"],
    ["a nested unknown key", inputOf({ name: "t", typo: 1 }), {}, "InvalidInput", "input.toolCalls[0].typo"],
    ["a missing key", { toolCalls: [], userMessages: [] }, {}, "InvalidInput", "input.subagentSpawns"],
    [
      "a modify with no pre",
      inputOf({ name: "t", fileChange: { kind: "modify", path: "a", post: "" } }),
      {},
      "InvalidInput",
      "fileChange.pre"
    ],
    [
      "a shell with no commandArgs",
      { ...input, tools: { mutating: [], shell: ["sh"], commandArgs: [] } },
      {},
      "InvalidInput",
      "input.tools.commandArgs"
    ],
    ["args that are an array", withArgs([]), {}, "InvalidInput", "toolCalls[0].args"],
    ["no input", undefined, {}, "InvalidInput", "input is undefined"],
    ["NaN", withArgs({ n: NaN }), {}, "InvalidInput", "args.n is NaN"],
    ["a BigInt", withArgs({ n: [1n] }), {}, "InvalidInput", "args.n[0] is a bigint"],
    ["a hole", withArgs({ n: [undefined] }), {}, "InvalidInput", "args.n[0] is undefined"],
    ["a Date", withArgs({ at: new Date(0) }), {}, "InvalidInput", "args.at is an instance of Date"],
    ["a toJSON", withArgs({ toJSON: () => 1 }), {}, "InvalidInput", "args.toJSON is a function"],
    ["a cycle", withArgs(cycle), {}, "InvalidInput", "args.self is a cycle"],
    ["257 levels", withArgs({ deep: nested(253) }), {}, "TooLarge", "256"],
    ["a million levels", withArgs({ deep: nested(1e6) }), {}, "TooLarge", "256"],
    ["64 MiB of text", withArgs({ text: "x".repeat(2 ** 26) }), {}, "TooLarge", "64 MiB"],
    ["64 MiB only as UTF-8", withArgs({ text: "한".repeat(23e6) }), {}, "TooLarge", "64 MiB"],
    ["64 MiB only once escaped", withArgs({ text: "\n".repeat(34e6) }), {}, "TooLarge", "64 MiB"],
    ["a value shared 2^60 times", withArgs({ shared }), {}, "TooLarge", "64 MiB"],
    ["another level", input, { enforce: "off" }, "InvalidInput", 'options.enforce: Expected "block"'],
    ["an empty root", input, { repoRoot: "" }, "InvalidInput", "options.repoRoot: must not be empty"],
    ["a NUL in a path", input, { configLayer: "a\0" }, "InvalidInput", "options.configLayer"],
    ["a timeout of NaN", input, { timeout: NaN }, "InvalidInput", "timeout"],
    ["a timeout in words", input, { timeout: "soon" }, "InvalidInput", "timeout"]
  ] as const
  for (const [name, value, options, kind, reason] of cases) {
    scripted(name, function* () {
      yield* TestSpawner.script(TestSpawner.upheld())
      expect(yield* judge(".", value, options)).toEqual({
        _tag: "Unjudged",
        kind,
        reason: expect.stringContaining(reason)
      })
      expect(yield* TestSpawner.calls).toEqual([])
    })
  }

  scripted("a diff that is missing or too large, but not 256 levels", function* () {
    yield* TestSpawner.script(TestSpawner.upheld())
    expect(yield* judgeDiff(".", undefined)).toMatchObject({ kind: "InvalidInput" })
    expect(yield* judgeDiff(".", new Uint8Array(2 ** 26 + 1))).toMatchObject({ kind: "TooLarge" })
    expect(yield* judge(".", withArgs({ deep: nested(252) }))).toMatchObject({ _tag: "Upheld" })
  })
})

describe("what an answer means", () => {
  const cases = [
    [
      { status: 0, stdout: "ignored", stderr: "\uFEFF blocked!\n" },
      { _tag: "Upheld", advisories: "\uFEFF blocked!\n" }
    ],
    [
      { status: 2, stderr: "usage: pdks covenant check\n" },
      { _tag: "Blocked", reason: "usage: pdks covenant check\n" }
    ],
    [
      { status: 2, stderr: Uint8Array.of(97, 0xff) },
      { _tag: "Blocked", reason: "a\uFFFD" }
    ],
    [{ status: 2 }, { _tag: "Blocked", reason: "pdks exited with status 2" }],
    [
      { status: 3, stderr: " \n" },
      { _tag: "Unjudged", kind: "Status", reason: " \n" }
    ],
    [{ status: 1 }, { _tag: "Unjudged", kind: "Status", reason: "pdks exited with status 1" }],
    [
      { status: null, signal: "SIGSEGV" },
      { _tag: "Unjudged", kind: "Signal", reason: "pdks was killed by SIGSEGV" }
    ],
    [
      { status: 0, stderr: new Uint8Array(2 ** 26 + 1) },
      { _tag: "Unjudged", kind: "TooLarge", reason: expect.any(String) }
    ]
  ] as const
  cases.forEach(([raw, expected], index) =>
    scripted(`${index}: status ${raw.status} is ${expected._tag}`, function* () {
      yield* TestSpawner.script(TestSpawner.output(raw))
      expect(yield* judge(".", input)).toEqual(expected)
    })
  )

  scripted("replies are used in order, and an unscripted call is Unjudged", function* () {
    yield* TestSpawner.script(TestSpawner.blocked("no"), TestSpawner.failure("NotFound", "gone"))
    expect(yield* Effect.replicateEffect(judge(".", input), 3)).toEqual([
      { _tag: "Blocked", reason: "no" },
      { _tag: "Unjudged", kind: "NotFound", reason: "gone" },
      { _tag: "Unjudged", kind: "Spawn", reason: "TestSpawner has no reply scripted for call 3" }
    ])
  })

  it("all six outcomes survive JSON as their classes, and a failure's message is its reason", () => {
    const Outcome = Schema.parseJson(Schema.Union(Verdict.Verdict, Verdict.SearchResult))
    const failures = [
      new Root.Blocked({ reason: "why" }),
      new Root.Unjudged({ kind: "Timeout", reason: "why" }),
      new Root.Unavailable({ kind: "Status", reason: "why" })
    ]
    for (const value of [
      ...failures,
      new Root.Upheld({ advisories: "" }),
      new Root.Found({ hits: [hit] }),
      new Root.Empty()
    ]) {
      const decoded = Schema.decodeSync(Outcome)(Schema.encodeSync(Outcome)(value))
      expect([decoded.constructor, { ...decoded }]).toEqual([value.constructor, { ...value }])
    }
    expect(failures.map(({ message }) => message)).toEqual(["why", "why", "why"])
  })
})

describe("the deadline", () => {
  scripted("expires on the Clock, and not before", function* () {
    yield* TestSpawner.script(TestSpawner.hang)
    const fiber = yield* Effect.fork(Effect.uninterruptible(judge(".", input, { timeout: "2 seconds" })))
    yield* TestClock.adjust(1999)
    expect((yield* Fiber.poll(fiber))._tag).toBe("None")
    yield* TestClock.adjust(1)
    expect(yield* Fiber.join(fiber)).toMatchObject({ _tag: "Unjudged", kind: "Timeout" })
  })

  scripted("of zero expires straight after the spawn", function* () {
    yield* TestSpawner.script(TestSpawner.upheld())
    expect(yield* judge(".", input, { timeout: 0 })).toMatchObject({ kind: "Timeout" })
    expect(yield* TestSpawner.calls).toHaveLength(1)
  })

  scripted("is absent by default, and an interruption stays one", function* () {
    yield* TestSpawner.script(TestSpawner.hang)
    const fiber = yield* Effect.fork(judge(".", input))
    yield* TestClock.adjust("365 days")
    expect(Exit.isInterrupted(yield* Fiber.interrupt(fiber))).toBe(true)
  })
})

const overSpawner = (spawn) =>
  Covenant.layer.pipe(
    Layer.provide(Layer.succeed(Spawner.Spawner, { spawn })),
    Layer.provide(Layer.succeed(ExecutableResolver.ExecutableResolver, { resolve: () => Effect.succeed("pdks") }))
  )

describe("guard", () => {
  scripted("runs the action once after Upheld and never after a refusal, in both styles", function* () {
    let runs = 0
    const action = Effect.sync(() => ++runs)
    const check = checkCovenant({ repoRoot: ".", input })
    yield* TestSpawner.script(TestSpawner.upheld(), TestSpawner.upheld("note"), TestSpawner.blocked("no"))
    expect([yield* guard(action, check), yield* action.pipe(guard(check))]).toEqual([1, 2])
    expect(yield* Effect.flip(guard(action, check))).toBeInstanceOf(Root.Blocked)
    expect(runs).toBe(2)
  })

  scripted("refuses at run time a check whose failure was swallowed", function* () {
    for (const swallow of [Effect.ignore, Effect.either, Root.verdict]) {
      const check = swallow(checkChangeSet({ repoRoot: ".", diff: "" }))
      expect(yield* outcome(guard(Effect.die("ran"), check))).toMatchObject({ _tag: "Unjudged", kind: "InvalidInput" })
    }
  })

  const crashes = {
    dies: () => Effect.die(new Error("boom")),
    throws: () => {
      throw new Error("boom")
    },
    "dies while talking": () => Effect.succeed({ output: Effect.die("boom") }),
    "answers nonsense": () => Effect.succeed({ output: Effect.succeed({ status: 0 }) }),
    hangs: () => Effect.succeed({ output: Effect.never })
  }
  for (const [name, spawn] of Object.entries(crashes)) {
    it.live(`runs nothing when the spawner ${name}`, () =>
      Effect.gen(function* () {
        let runs = 0
        const guarded = guard(
          Effect.sync(() => runs++),
          checkCovenant({ repoRoot: ".", input, timeout: 20 })
        )
        expect([(yield* Effect.flip(guarded))._tag, runs]).toEqual(["Unjudged", 0])
      }).pipe(Effect.provide(overSpawner(spawn)))
    )
  }
})

describe("observability", () => {
  scripted("each verb has a span and metrics, with no file content", function* () {
    const spans: Array<Tracer.Span> = []
    const native = yield* Effect.tracer
    const tracer = Tracer.make({
      context: native.context,
      span: (...args) => spans[spans.push(native.span(...args)) - 1]
    })
    yield* TestSpawner.script(
      TestSpawner.blocked("quotes SECRET"),
      TestSpawner.upheld("SECRET"),
      TestSpawner.output({ status: 1, stderr: "SECRET" })
    )
    yield* Effect.all([
      judge(".", inputOf(create("a", "SECRET"))),
      judgeDiff(".", "SECRET"),
      Effect.flip(Root.memorySearch({ root: ".", query: "SECRET" }))
    ]).pipe(Effect.withTracer(tracer), Effect.tagMetrics("test", "observability"))

    expect(spans.map(({ attributes, name, status }) => [name, status._tag, Object.fromEntries(attributes)])).toEqual([
      ["Covenant.checkCovenant", "Ended", { "polydeukes.outcome": "Blocked" }],
      ["Covenant.checkChangeSet", "Ended", { "polydeukes.outcome": "Upheld" }],
      ["Memory.memorySearch", "Ended", { "polydeukes.outcome": "Unavailable", "polydeukes.kind": "Status" }]
    ])
    expect(inspect(spans, { depth: 10 })).not.toContain("SECRET")
    const metrics = (yield* Metric.snapshot)
      .filter(({ metricKey }) => metricKey.tags.some(({ key }) => key === "test"))
      .map(
        ({ metricKey: { name, tags }, metricState }) =>
          `${name} ${tags.map(({ value }) => value).sort()} ${metricState.count}`
      )
    expect(metrics.sort()).toEqual([
      "polydeukes_duration_ms checkChangeSet,observability 1",
      "polydeukes_duration_ms checkCovenant,observability 1",
      "polydeukes_duration_ms memorySearch,observability 1",
      "polydeukes_outcomes Blocked,checkCovenant,observability 1",
      "polydeukes_outcomes Unavailable,memorySearch,observability 1",
      "polydeukes_outcomes Upheld,checkChangeSet,observability 1"
    ])
  })

  scripted("with tracer timing off, a span has no end time", function* () {
    let span: Tracer.Span
    const noting = Effect.map(Effect.orDie(Effect.currentSpan), (current) => void (span = current))
    yield* TestSpawner.script(Effect.zipRight(noting, TestSpawner.upheld()))
    yield* TestClock.adjust("1 hour")
    yield* Effect.withTracerTiming(judgeDiff(".", ""), false)
    expect(span.status).toMatchObject({ startTime: 0n, endTime: 0n })
  })

  scripted("a verb's span is the engine's parent and the caller's child, and is over when it returns", function* () {
    let inner: Tracer.Span
    const noting = Effect.map(Effect.orDie(Effect.currentSpan), (span) => void (inner = span))
    yield* TestSpawner.script(Effect.zipRight(noting, TestSpawner.blocked("no")))
    const after = yield* Effect.withSpan(Effect.zipRight(judgeDiff(".", ""), Effect.currentSpan), "caller")
    expect([inner.name, inner.parent.value, after.name]).toEqual(["Covenant.checkChangeSet", after, "caller"])
  })
})
