import { Chat, Response, Tool, Toolkit } from "@effect/ai"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { describe, expect } from "@effect/vitest"
import { Cause, Context, Deferred, Effect, Fiber, Layer, Queue, Schema, TestClock } from "effect"
import { existsSync, readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import * as EffectAi from "../../src/EffectAi.js"
import * as Embedded from "../../src/Embedded.js"
import { Blocked, Covenant, Unavailable, Unjudged } from "../../src/index.js"
import { Spawner } from "../../src/Spawner.js"
import * as TestSpawner from "../../src/TestSpawner.js"
import { ExecutableResolver } from "../../src/ExecutableResolver.js"
import { project, vaultProject } from "../support/project.js"
import { agent, bash, embedded, generate, mappings, model, rule, scripted, stream, test, write } from "./support.js"

describe("a refusal", () => {
  for (const [name, run] of Object.entries({ generateText: generate, streamText: stream })) {
    test(`is the tool's failure under ${name}, and other calls run`, embedded, function* () {
      const root = vaultProject({ "vault/key": "secret" })
      const { ran, toolkit } = agent(root)
      const results = yield* run(toolkit, [write("vault/key"), bash("rm -r vault"), write("vault"), write("free")])
      expect(results.map(({ isFailure }) => isFailure)).toEqual([true, true, true, false])
      expect(results.map(({ result }) => result.constructor)).toEqual([Blocked, Blocked, Unjudged, String])
      expect(ran).toEqual(["free"])
      expect(readFileSync(join(root, "vault/key"), "utf8")).toBe("secret")
    })
  }

  test("reaches the model on a chat's next turn, and the chat can be saved", embedded, function* () {
    const root = vaultProject()
    const { toolkit } = agent(root)
    const { provide, seen } = model([write("vault/key")], [write("notes")])
    const chat = yield* Chat.empty
    const turn = chat.generateText({ prompt: [], toolkit })
    const last = yield* provide(Effect.repeat(turn, { until: ({ toolCalls }) => toolCalls.length === 0 }))
    expect(last.text).toBe("done")
    expect(seen()).toMatchObject([
      { isFailure: true, result: { reason: expect.stringMatching(/^Blocked.*did not run.*path vault\/key/s) } },
      { isFailure: false, result: "written" }
    ])
    expect(existsSync(join(root, "notes"))).toBe(true)
    expect(yield* chat.exportJson).toContain("path vault/key")
  })

  test("is capped for the model and whole for the application", scripted, function* () {
    yield* TestSpawner.script(TestSpawner.blocked("x".repeat(200_000)))
    const [{ encodedResult, result }] = yield* generate(agent(project()).toolkit, [bash("ls")])
    expect(result.reason).toHaveLength(200_000)
    expect(encodedResult.reason.length).toBeLessThan(4200)
  })

  for (const failureMode of ["error", "return"]) {
    test(`fits a tool with its own failure and mode ${failureMode}, which stay as they are`, embedded, function* () {
      const Kit = Toolkit.make(
        Tool.make("bash", { parameters: { command: Schema.String }, failure: Schema.Number, failureMode })
      )
      const handled = Effect.provide(Kit, Kit.toLayer({ bash: () => Effect.fail(7) }))
      const toolkit = EffectAi.guard(handled, { repoRoot: vaultProject(), tools: mappings })
      expect((yield* generate(toolkit, [bash("rm vault")]))[0].result).toBeInstanceOf(Blocked)
      expect(yield* Effect.either(generate(toolkit, [bash("ls")]))).toMatchObject(
        failureMode === "error" ? { left: 7 } : { right: [{ isFailure: true, result: 7 }] }
      )
    })
  }
})

describe("a crashed guard runs nothing", () => {
  test("nor does an empty root, which is not the working directory", scripted, function* () {
    yield* TestSpawner.script(TestSpawner.upheld())
    const { ran, toolkit } = agent("")
    const [{ result }] = yield* generate(toolkit, [bash("true")])
    expect([result.reason, ran]).toEqual([expect.stringContaining("repoRoot: must not be empty"), []])
  })

  const lenient = Layer.succeed(Covenant.Covenant, { check: () => Effect.succeed(new Blocked({ reason: "no" })) })
  test("nor does a service that succeeds with a refusal", Layer.merge(lenient, NodeContext.layer), function* () {
    const { ran, toolkit } = agent(project())
    const results = yield* generate(toolkit, [bash("true"), write("a")])
    expect([results.map(({ result }) => result._tag), ran]).toEqual([["Unjudged", "Unjudged"], []])
  })

  const replies = {
    "exits 1": TestSpawner.output({ status: 1 }),
    "is killed": TestSpawner.output({ status: null, signal: "SIGKILL" }),
    dies: Effect.die(new Error("boom"))
  }
  for (const [name, reply] of Object.entries(replies)) {
    test(`when the spawner's child ${name}`, scripted, function* () {
      const { ran, toolkit } = agent(project())
      for (const run of [generate, stream]) {
        yield* TestSpawner.script(reply, reply)
        for (const { encodedResult, result } of yield* run(toolkit, [write("a"), bash("ls")])) {
          expect(result).toBeInstanceOf(Unjudged)
          expect(encodedResult.reason).toMatch(/^Unjudged/)
        }
      }
      expect(yield* TestSpawner.calls).toHaveLength(4)
      expect(ran).toEqual([])
    })
  }

  const boom = () => {
    throw new Error("boom")
  }
  const throwing = Layer.provide(Covenant.layer, [
    Layer.succeed(Spawner, { spawn: boom }),
    Layer.succeed(ExecutableResolver, { resolve: () => Effect.succeed("pdks") })
  ])
  test("when the spawner throws", Layer.merge(throwing, NodeContext.layer), function* () {
    const { ran, toolkit } = agent(project())
    const [{ result }] = yield* generate(toolkit, [write("a")])
    expect(result).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("boom") })
    expect(ran).toEqual([])
  })

  /** Starts a generation, and returns once it is stuck where `arrange` put the hang. */
  const stuck = Effect.fn(function* (arrange) {
    const reached = yield* Deferred.make()
    const hang = Effect.zipRight(Deferred.succeed(reached, undefined), TestSpawner.hang)
    const { ran, toolkit } = yield* arrange(hang)
    const fiber = yield* Effect.fork(generate(toolkit, [write("a")]))
    yield* reached
    return { fiber, ran, toolkit }
  })
  const hangs = {
    spawner: (hang) => Effect.as(TestSpawner.script(hang), agent(project())),
    mapping: (hang) => Effect.succeed(agent(project(), { tools: { write: () => hang } }))
  }
  for (const [name, arrange] of Object.entries(hangs)) {
    test(`when the ${name} hangs past the default deadline`, scripted, function* () {
      const { fiber, ran } = yield* stuck(arrange)
      yield* TestClock.adjust("30 seconds")
      expect((yield* Fiber.join(fiber))[0].result).toMatchObject({ _tag: "Unjudged", kind: "Timeout" })
      expect(ran).toEqual([])
    })
  }

  test("when the generation is interrupted, and the next write is not held up", scripted, function* () {
    const { fiber, ran, toolkit } = yield* stuck(hangs.spawner)
    expect(Cause.isInterruptedOnly((yield* Fiber.interrupt(fiber)).cause)).toBe(true)
    yield* TestSpawner.script(TestSpawner.upheld())
    yield* generate(toolkit, [write("b")])
    expect(ran).toEqual(["b"])
  })

  const broken = {
    throws: boom,
    fails: () => Effect.fail("boom"),
    "returns no effect": () => undefined,
    "returns no input": () => Effect.void,
    "is missing": undefined,
    "is misspelt": "alow"
  }
  for (const [name, mapping] of Object.entries(broken)) {
    test(`when a mapping ${name}`, embedded, function* () {
      const { ran, toolkit } = agent(vaultProject(), { tools: { write: mapping } })
      expect((yield* generate(toolkit, [write("a")]))[0].result).toBeInstanceOf(Unjudged)
      expect(ran).toEqual([])
    })
  }

  test("when the parameters or the deadline are invalid", embedded, function* () {
    const { ran, toolkit } = agent(vaultProject())
    expect((yield* Effect.flip(generate(toolkit, [["write", { path: 1 }]])))._tag).toBe("MalformedOutput")
    expect(ran).toEqual([])
    const [{ result }] = yield* generate(agent(vaultProject(), { timeout: "soon" }).toolkit, [write("a")])
    expect(result.reason).toContain("timeout must be a duration")
  })
})

describe("choices", () => {
  test("an allowed tool runs with no check", scripted, function* () {
    const [{ result }] = yield* generate(agent(project({ a: "text" })).toolkit, [["read", { path: "a" }]])
    expect(result).toBe("text")
    expect(yield* TestSpawner.calls).toEqual([])
  })

  test("a mapping gets decoded parameters and services, and can refuse", embedded, function* () {
    const Limit = Context.GenericTag("Limit")
    const Kit = Toolkit.make(Tool.make("wait", { parameters: { days: Schema.NumberFromString } }))
    const wait = ({ days }) => Effect.flatMap(Limit, (limit) => new Blocked({ reason: `${days + limit}` }))
    const toolkit = yield* EffectAi.guard(Kit, { repoRoot: vaultProject(), tools: { wait } }).pipe(
      Effect.provide([Kit.toLayer({ wait: () => Effect.void }), Layer.succeed(Limit, 1)])
    )
    expect((yield* generate(toolkit, [["wait", { days: "2" }]]))[0].result).toMatchObject({ reason: "3" })
  })

  test("a handler keeps its own services, and the guard its own judge", scripted, function* () {
    const Name = Context.GenericTag("Name")
    const Kit = Toolkit.make(Tool.make("bash", { parameters: { command: Schema.String }, success: Schema.String }))
    const handled = yield* Effect.provide(
      Kit,
      Layer.provide(Kit.toLayer({ bash: () => Name }), Layer.succeed(Name, "own"))
    )
    const toolkit = yield* EffectAi.guard(Effect.succeed(handled), { repoRoot: vaultProject(), tools: mappings }).pipe(
      Effect.provide([Embedded.layer, Layer.succeed(Name, "the guard's")])
    )
    const results = yield* generate(toolkit, [bash("ls"), bash("rm vault")])
    expect(results.map(({ result }) => result)).toEqual(["own", expect.any(Blocked)])
  })

  test("a provider's tool is guarded if it has a handler, and must be allowed if not", embedded, function* () {
    const provided = (requiresHandler) => {
      const names = { id: "test.bash", toolkitName: "bash", providerName: "shell" }
      const parameters = { command: Schema.String }
      const Kit = Toolkit.make(Tool.providerDefined({ ...names, args: {}, parameters, requiresHandler })({}))
      return Effect.provide(Kit, Kit.toLayer({ bash: () => Effect.void }))
    }
    const options = { repoRoot: vaultProject(), tools: mappings }
    const local = yield* EffectAi.guard(provided(true), options)
    expect(Tool.isProviderDefined(local.tools.bash) && local.tools.bash.id).toBe("test.bash")
    expect((yield* generate(local, [bash("rm vault")]))[0].result).toBeInstanceOf(Blocked)
    expect(Cause.pretty(yield* Effect.cause(EffectAi.guard(provided(false), options)))).toContain("cannot be guarded")
    const allowed = yield* EffectAi.guard(provided(false), { ...options, tools: { bash: "allow" } })
    expect(Object.keys(allowed.tools)).toEqual(["bash"])
  })
})

test("an advisory goes to the model beside the result, and every part still encodes", embedded, function* () {
  const { ran, toolkit } = agent(vaultProject({ "vault/key": "" }), { enforce: "advise" })
  const results = yield* generate(toolkit, [write("vault/key"), bash("ls vault"), write("vault")])
  expect(ran).toEqual(["vault/key", "ls vault"])
  expect(results[0]).toMatchObject({
    isFailure: false,
    result: "written",
    encodedResult: { result: "written", advisory: expect.stringContaining("protected path vault/key") }
  })
  expect(results[1].encodedResult.advisory).toContain("names the protected path vault")
  const parts = results.map((part) => ({ ...part, metadata: {} }))
  const encoded = yield* Schema.encode(Schema.Array(Response.Part(yield* toolkit)))(parts)
  expect(encoded.map(({ result }) => result)).toMatchObject(["written", undefined, { _tag: "Unjudged" }])
})

describe("concurrent calls", () => {
  const lines = (of) => [{ op: "source", of }, { op: "lines" }]
  const appendOnly = rule("disciplines", {
    mechanism: "one-way-marker",
    supply: { pre: "empty" },
    extract: { before: lines("pre"), after: lines("post") },
    relate: [{ id: "kept", relation: { op: "subset", of: "before", in: "after" }, message: "drops {value}" }]
  })
  const unbounded = { concurrency: "unbounded" }

  test("to one file are each judged on their true pre-image", embedded, function* () {
    const root = project({ ...appendOnly, log: "a" })
    symlinkSync("log", join(root, "alias"))
    const calls = [write("log", "a\nb"), write("alias", "a\nc"), write("log", "a\nb\nd")]
    const results = yield* generate(agent(root).toolkit, calls, unbounded)
    expect(results.map(({ isFailure }) => isFailure)).toEqual([false, true, false])
    expect(results[1].result.reason).toContain("drops b")
    expect(readFileSync(join(root, "log"), "utf8")).toBe("a\nb\nd")
  })

  test("of two agents on one root are too", embedded, function* () {
    const root = project({ ...appendOnly, log: "a" })
    const both = ["a\nb", "a\nc"].map((content) => generate(agent(root).toolkit, [write("log", content)]))
    const results = (yield* Effect.all(both, unbounded)).flat()
    expect(results.filter(({ isFailure }) => isFailure)).toHaveLength(1)
  })

  test("take turns however the root is spelled, and not with those of another root", embedded, function* () {
    const [root, link] = [project({ ...appendOnly, log: "a" }), join(project(), "link")]
    symlinkSync(root, link)
    const both = [root, link].map((each, n) => generate(agent(each).toolkit, [write("log", `a\n${n}`)]))
    expect((yield* Effect.all(both, unbounded)).flat().filter(({ isFailure }) => isFailure)).toHaveLength(1)

    const holding = yield* Deferred.make()
    const stuck = agent(root, {}, { write: () => Effect.zipRight(Deferred.succeed(holding, true), Effect.never) })
    yield* Effect.fork(generate(stuck.toolkit, [write("a")]))
    yield* Deferred.await(holding)
    expect(yield* generate(agent(vaultProject()).toolkit, [write("a")])).toMatchObject([{ result: "written" }])
  })

  test("wait past the deadline for a queue that moves, but not for a handler that is stuck", scripted, function* () {
    const started = yield* Queue.unbounded()
    const slow = ({ content }) => Effect.as(Effect.zipRight(started.offer(true), Effect.sleep(content)), "written")
    const { toolkit } = agent(project(), {}, { write: slow })
    const takes = ["20 seconds", "20 seconds", "20 seconds", "1 hour"]
    yield* TestSpawner.script(...takes.map(() => TestSpawner.upheld()))
    const fiber = yield* Effect.fork(
      generate(
        toolkit,
        [...takes, "1 second"].map((time) => write("a", time)),
        unbounded
      )
    )
    for (const time of takes) yield* Effect.zipRight(started.take, TestClock.adjust(time))
    const results = (yield* Fiber.join(fiber)).map(({ result }) => result)
    expect(results).toMatchObject([...takes.map(() => "written"), { _tag: "Unjudged", kind: "Timeout" }])
  })

  test("do not wait for a running command", embedded, function* () {
    const written = yield* Deferred.make()
    const handlers = { bash: () => written, write: () => Effect.as(Deferred.succeed(written, undefined), "ok") }
    const results = yield* generate(agent(vaultProject(), {}, handlers).toolkit, [bash("ls"), write("a")], unbounded)
    expect(results.map(({ isFailure }) => isFailure)).toEqual([false, false])
  })

  test("do not wait for the handler that makes them", embedded, function* () {
    const root = vaultProject()
    const inner = agent(root)
    const nested = () => Effect.as(generate(inner.toolkit, [write("inner"), write("vault/a")]), "ok")
    yield* generate(agent(root, {}, { write: nested }).toolkit, [write("outer")])
    expect(inner.ran).toEqual(["inner"])
  })
})

test("a chat's history lets a rule ask for an earlier, successful call", embedded, function* () {
  const root = project(
    rule("sessionDisciplines", {
      mechanism: "precedent",
      sources: { session: { transcript: true } },
      scope: { source: "target.path" },
      extract: {
        tests: [
          { op: "source", of: "session" },
          { op: "toolUses", names: ["bash"] },
          { op: "filter", when: [{ field: "succeeded", eq: true }] },
          { op: "select", path: "args.command" },
          { op: "matches", re: "^npm test" }
        ]
      },
      relate: [{ id: "tested", relation: { op: "nonEmpty", of: "tests" }, message: "run the tests first" }]
    })
  )
  const chat = yield* Chat.empty
  const { ran, toolkit } = agent(root, { history: chat.history })
  const turns = [[bash("npm test > polydeukes.config.yaml")], [write("early")], [bash("npm test")], [write("late")]]
  yield* model(...turns).provide(Effect.repeatN(chat.generateText({ prompt: "go", toolkit }), 3))
  expect(ran).toEqual(["npm test", "late"])
})

test("a BigInt in the history does not stop later calls", embedded, function* () {
  const Kit = Toolkit.make(Tool.make("bash", { parameters: { command: Schema.String, id: Schema.BigInt } }))
  const chat = yield* Chat.empty
  const handled = Effect.provide(Kit, Kit.toLayer({ bash: () => Effect.void }))
  const toolkit = EffectAi.guard(handled, { repoRoot: vaultProject(), tools: mappings, history: chat.history })
  const calls = [["bash", { command: "ls", id: "1" }]]
  const last = yield* model(calls, calls).provide(Effect.repeatN(chat.generateText({ prompt: "go", toolkit }), 1))
  expect(last.toolResults).toMatchObject([{ isFailure: false }])
})

describe("memory_search", () => {
  const search = (root, query) =>
    generate(Toolkit.make(EffectAi.MemorySearch), [["memory_search", { query }]]).pipe(
      Effect.map(([result]) => result),
      Effect.provide(EffectAi.layerMemorySearch({ root, limit: 1 }))
    )

  test("answers with hits, or says that nothing matched", embedded, function* () {
    const root = project({
      "polydeukes.config.yaml": { memory: { include: ["docs/*.md"] } },
      "docs/ops.md": "# Ops\n\n## Release\n\nTag the release.\n\n## Other\n\nNo release here, in a longer section.\n"
    })
    const { encodedResult } = yield* search(root, "release")
    expect(encodedResult.split("\n").slice(1)).toEqual(["- docs/ops#release: Ops > Release (stable; unverified)"])
    expect(yield* search(root, "zebra")).toMatchObject({ isFailure: false, result: expect.stringContaining("nothing") })
    expect(Tool.getJsonSchema(EffectAi.MemorySearch)).toMatchObject({ required: ["query"] })
  })

  test("fails when the search did not run", embedded, function* () {
    const { encodedResult, isFailure, result } = yield* search(project(), "release")
    expect([isFailure, encodedResult._tag]).toEqual([true, "Unavailable"])
    expect(result).toBeInstanceOf(Unavailable)
  })

  test("has a default deadline", scripted, function* () {
    const reached = yield* Deferred.make()
    yield* TestSpawner.script(Effect.zipRight(Deferred.succeed(reached, undefined), TestSpawner.hang))
    const fiber = yield* Effect.fork(search(project(), "release"))
    yield* Effect.zipRight(reached, TestClock.adjust("30 seconds"))
    expect(yield* Fiber.join(fiber)).toMatchObject({ isFailure: true, result: { kind: "Timeout" } })
  })
})

test("memory_read gives a section's place and text, and fails for an unknown id", embedded, function* () {
  const root = project({
    "polydeukes.config.yaml": { memory: { include: ["*.md"] } },
    "a.md": "# A\n\n## B\n\nText.\n"
  })
  const calls = ["a#b", "a#c"].map((id) => ["memory_read", { id }])
  const read = (options) =>
    Effect.provide(generate(Toolkit.make(EffectAi.MemoryRead), calls), EffectAi.layerMemoryRead(options))
  expect(yield* read({ root })).toMatchObject([
    { result: expect.stringMatching(/^a\.md, lines 3 to 5:\n## B\n\nText\./) },
    { isFailure: true, result: { kind: "NotFound" } }
  ])
  expect((yield* read({ root, timeoutMs: 1 }))[0].result.reason).toContain("did you mean timeout?")
})

test("a misspelt option refuses every mapped call, and an unrelated key none", embedded, function* () {
  for (const [given, meant] of Object.entries({
    timeoutMs: "timeout",
    histroy: "history",
    config_layer: "configLayer"
  })) {
    const { ran, toolkit } = agent(vaultProject(), { [given]: 1 })
    const [{ result }] = yield* generate(toolkit, [write("a")])
    expect([result.reason, ran]).toEqual([`options.${given} is not an option; did you mean ${meant}?`, []])
  }
  expect(yield* generate(agent(vaultProject(), { colour: 1 }).toolkit, [write("a")])).toMatchObject([
    { result: "written" }
  ])
})

test("a relative root stays the same folder when the process changes its own", embedded, function* () {
  const [root, before] = [vaultProject({ "vault/key": "old" }), process.cwd()]
  const turn = Effect.gen(function* () {
    process.chdir(root)
    const toolkit = yield* agent(".", {}, { write: () => Effect.succeed("written") }).toolkit
    process.chdir("vault")
    return yield* generate(toolkit, [write(join(root, "vault/key"))])
  })
  const goBack = Effect.sync(() => process.chdir(before))
  expect(yield* Effect.ensuring(turn, goBack)).toMatchObject([{ result: { _tag: "Blocked" } }])
})
