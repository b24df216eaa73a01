import { NodeContext } from "@effect/platform-node"
import * as JSONSchema from "@effect/schema/JSONSchema"
import { describe, expect, it } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, Layer, Logger, TestClock } from "effect"
import { execa } from "execa"
import * as fs from "node:fs"
import { join, resolve } from "node:path"
import * as Embedded from "../src/Embedded.js"
import { Covenant } from "../src/index.js"
import { Definition } from "../src/internal/pipeline/definition.js"
import { Manifest } from "../src/internal/pipeline/providers.js"
import * as NodePdks from "../src/NodePdks.js"
import * as Pipeline from "../src/Pipeline.js"
import * as ReplayLog from "../src/ReplayLog.js"
import * as TestSpawner from "../src/TestSpawner.js"
import { commitAll, project, vaultProject, write } from "./support/project.js"

const services = Layer.mergeAll(Embedded.layer, NodePdks.layerSpawner, NodeContext.layer)
const test = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), services))

const call = (name: string, args = {}, more = {}) => ({ type: "CallCapability", name, args, ...more })
const sh = (command: string, more = {}) => call("shell.run", { command }, more)
const put = (path, content = "x") => call("file.write", { path, content })
const suspend = { type: "Suspend", reason: "wait" }

const run = (repoRoot: string, steps, options = {}) =>
  Pipeline.run({ repoRoot, pipeline: { type: "Pipeline", steps }, ...options }).pipe(
    Effect.catchTag("Stopped", ({ result }) => Effect.succeed(result))
  )
const read = (root: string, name: string) =>
  fs.existsSync(join(root, name)) ? fs.readFileSync(join(root, name), "utf8") : undefined

it.each([
  ["pipeline", Definition],
  ["provider-manifest", Manifest]
])("schema/%s.json is what the code generates", async (name, schema) => {
  await expect(`${JSON.stringify(JSONSchema.make(schema), null, 2)}\n`).toMatchFileSnapshot(`../schema/${name}.json`)
})

describe("nodes", () => {
  test("nest, repeat and count", function* () {
    const root = vaultProject()
    const loop = (maxIterations, body) => ({ type: "Loop", maxIterations, body })
    const steps = [
      loop(2, [loop(3, sh("printf a >> n"))]),
      loop(0, put("never")),
      { type: "Pipeline", steps: [{ type: "Step", name: "done" }] }
    ]
    expect(yield* run(root, steps)).toMatchObject({ status: "Succeeded", currentNode: "done", executedNodeCount: 7 })
    expect([read(root, "n"), read(root, "never")]).toEqual(["aaaaaa", undefined])
  })

  test("LoopUntil follows the Clock, and time spent suspended does not count", function* () {
    const root = vaultProject()
    const capabilities = [{ name: "tick", run: () => Effect.as(TestClock.adjust("25 seconds"), {}) }]
    const until = (timeout, maxIterations = 9) => ({ type: "LoopUntil", timeout, maxIterations, body: [call("tick")] })
    const count = (steps, more = {}) =>
      Effect.map(run(root, steps, { capabilities, ...more }), (r) => [r.status, r.executedNodeCount])
    expect(yield* count([until(60)])).toEqual(["Succeeded", 3])
    expect(yield* count([until("00:00:50")])).toEqual(["Succeeded", 2])
    expect(yield* count([until("1.00:00:00", 4)])).toEqual(["Succeeded", 4])
    expect(yield* count([until(0)])).toEqual(["Succeeded", 0])
    const [steps, log] = [[until(30), suspend, until(100)], join(root, "log")]
    expect(yield* count(steps, { log })).toEqual(["Suspended", 3])
    yield* TestClock.adjust("1 day")
    expect(yield* count(steps, { log, resume: true })).toEqual(["Succeeded", 5])
  })

  test("a run that does not succeed is a typed failure", function* () {
    const error = yield* Effect.flip(Pipeline.run({ repoRoot: ".", pipeline: { type: "Pipeline", steps: [suspend] } }))
    expect([error._tag, error.message]).toEqual(["Stopped", "Suspended at suspend: wait"])
  })
})

describe("before any step", () => {
  for (const [node, reason] of [
    [{ type: "Branch" }, /steps\[1\]\.type: .*"Branch"/],
    [{ type: "Step", name: "a", colour: 1 }, /steps\[1\]\.colour: is unexpected/],
    [{ type: "Step", name: " " }, /name: must not be blank/],
    [{ type: "Loop", maxIterations: -1, body: [] }, /maxIterations: must be a whole number/],
    [{ type: "Loop", maxIterations: 1, body: { type: "Step" } }, /body\.name: is missing/],
    [{ type: "LoopUntil", timeout: "5s", maxIterations: 1, body: [] }, /timeout: must be seconds/],
    [{ type: "Loop", maxIterations: 0, body: [call("file.move")] }, /no capability file\.move/],
    [call("file.write", { path: "a" }), /needs the argument content/],
    [call("file.delete", { path: "a", force: true }), /has no argument force/],
    [put({ form: "name" }), /args\.path\.form: is unexpected/],
    [put({ from: "name" }), /needs input\.name/],
    [put({ from: "constructor" }), /needs input\.constructor/],
    [sh('rm -r "./${VALUE_dir}"'), /needs input\.dir/]
  ]) {
    test(`${JSON.stringify(node)} is refused`, function* () {
      const root = vaultProject()
      const error = yield* Effect.flip(run(root, [put("first"), node], { log: join(root, "log") }))
      expect([error._tag, error.reason]).toEqual(["InvalidPipeline", expect.stringMatching(reason)])
      expect(fs.readdirSync(root)).toEqual(["polydeukes.config.yaml"])
    })
  }

  test("so are a later version, a bad key, a taken name and a missing root", function* () {
    const why = (options, root = ".") => Effect.map(Effect.flip(run(root, [], options)), ({ reason }) => reason)
    expect(yield* why({ pipeline: { version: 2, stages: [] } })).toContain("of version 2")
    expect(yield* why({ inputs: { "a=b": "" } })).toContain('key "a=b"')
    expect(yield* why({ capabilities: [{ name: "shell.run" }] })).toContain("two capabilities")
    expect(yield* why({}, join(project(), "gone"))).toContain("does not exist")
  })
})

describe("built-in capabilities", () => {
  test("pass values along", function* () {
    const root = vaultProject({ old: "" })
    const steps = [
      sh('printf "%s!" "$VALUE_text"'),
      put("a/b", { from: "stdout" }),
      put("c", [1, true]),
      call("file.delete", { path: "old" })
    ]
    const text = "$(touch pwned); 'é'\n"
    expect((yield* run(root, steps, { inputs: { text } })).output).toEqual({ deleted: "old", existed: "true" })
    expect(["a/b", "c", "old", "pwned"].map((name) => read(root, name))).toEqual([
      `${text}!`,
      "[1,true]",
      undefined,
      undefined
    ])
  })

  test("are Blocked on a protected path, however it is reached, and no later step runs", function* () {
    const root = vaultProject({ "vault/key": "secret" })
    fs.symlinkSync("vault", join(root, "door"))
    for (const [steps, inputs] of [
      [[put("vault/key")]],
      [[put("door/key")]],
      [[call("file.delete", { path: "door/key" })]],
      [[sh("rm vault/key")]],
      [[sh('rm "$VALUE_file"')], { file: "vault/key" }],
      [[sh("./clean")], { file: "vault/key" }],
      [[sh("printf 'v%s/key' ault"), sh('rm "$VALUE_stdout"')]]
    ]) {
      expect((yield* run(root, [...steps, put("later")], { inputs })).status).toBe("Blocked")
      expect([read(root, "vault/key"), read(root, "later")]).toEqual(["secret", undefined])
    }
  })

  test("do not act when the judge fails", function* () {
    const root = vaultProject()
    const result = yield* Effect.provide(run(root, [put("a"), put("b")]), TestSpawner.layer)
    expect([result.status, result.executedNodeCount, read(root, "a")]).toEqual(["Unjudged", 1, undefined])
  })

  test("do not follow a link that appears during the judgment", function* () {
    const root = vaultProject({ "vault/key": "secret" })
    const swap = Effect.sync(() => fs.symlinkSync("vault", join(root, "door")))
    const result = yield* Effect.updateService(run(root, [put("door/key")]), Covenant.Covenant, ({ check }) => ({
      check: (request) => Effect.zipLeft(check(request), swap)
    }))
    expect([result.status, read(root, "vault/key")]).toEqual(["Unjudged", "secret"])
  })

  test("do not write over the log", function* () {
    const root = vaultProject()
    const log = join(root, "log")
    expect((yield* run(root, [put("log")], { log })).reason).toBe("log is the log of this run")
    expect((yield* ReplayLog.verify({ path: log })).entries).toBe(2)
  })

  test("no value changes what the shell runs, and an unnamed result does not reach it", function* () {
    const steps = [sh("printf 'v%s' ault"), sh('echo "$PATH|$BASH_ENV|$LD_PRELOAD"; env | grep ^VALUE | sort')]
    const { output } = yield* run(vaultProject(), steps, { inputs: { PATH: "p", BASH_ENV: "b", LD_PRELOAD: "l" } })
    const { PATH, BASH_ENV = "", LD_PRELOAD = "" } = process.env
    expect(output.stdout).toBe(
      `${PATH}|${BASH_ENV}|${LD_PRELOAD}\nVALUE_BASH_ENV=b\nVALUE_LD_PRELOAD=l\nVALUE_PATH=p\n`
    )
  })

  test("changes.check judges the working tree, less the run's own log", function* () {
    const name = 'vault/l"ög 1.jsonl'
    const root = commitAll(vaultProject())
    const unlogged = yield* run(root, [put("a"), call("changes.check")])
    expect(unlogged.output.verdict).toBe("Upheld")
    fs.rmSync(join(root, "a"))
    expect((yield* run(root, [put("a"), call("changes.check")], { log: join(root, name) })).report).toBe(
      unlogged.report
    )
    expect((yield* run(root, [call("changes.check")])).status).toBe("Blocked")
  })

  test("memory.search gives ids, and fails when it cannot search", function* () {
    const steps = [call("memory.search", { query: "release", limit: 1 })]
    const root = project({ "polydeukes.config.yaml": "memory: { include: ['*.md'] }", "a.md": "# A\n\nrelease\n" })
    expect((yield* run(root, steps)).output).toEqual({ count: "1", hits: expect.stringMatching(/^a/) })
    expect(yield* run(vaultProject(), steps)).toMatchObject({
      status: "Failed",
      reason: expect.stringContaining("memory.include")
    })
  })
})

describe("added capabilities", () => {
  test("are Effects with services of their own, judged first", function* () {
    const Prefix = Context.GenericTag<string>("Prefix")
    const tag = {
      name: "tag",
      args: ["text"],
      results: ["tagged"],
      run: ({ args }) => Effect.map(Prefix, (p) => ({ tagged: p + args.text }))
    }
    const runWith = (text: string) =>
      run(vaultProject(), [call("tag", { text })], { capabilities: [tag] }).pipe(Effect.provideService(Prefix, "v"))
    expect((yield* runWith("1")).output).toEqual({ tagged: "v1" })
    expect((yield* runWith("vault/a")).status).toBe("Blocked")
  })

  test("fail with their real error", function* () {
    for (const [effect, reason] of [
      [Effect.fail(new Error("no route")), "no route"],
      [Effect.die(new TypeError("oops")), "oops"],
      [Effect.succeed({}), "the result of x lacks id"],
      [Effect.succeed({ id: 1 }), "the result of x must have a string under id"]
    ]) {
      const capabilities = [{ name: "x", results: ["id"], run: () => effect }]
      expect(yield* run(vaultProject(), [call("x")], { capabilities })).toMatchObject({ status: "Failed", reason })
    }
  })
})

describe("providers", () => {
  const folder = "test/fixtures/pipeline/providers"
  const ask = (root: string, ...steps) =>
    Effect.flatMap(Pipeline.providers(folder), (capabilities) => run(root, steps, { capabilities }))

  test("answer with a result, after being judged", function* () {
    const root = vaultProject()
    expect((yield* ask(root, call("demo.greet", { who: "vault/a" }))).status).toBe("Blocked")
    expect((yield* ask(root, call("demo.greet", { who: "é" }))).output).toEqual({ greeting: "hello é", length: "1" })
    expect(read(root, "provider-calls")).toBe("greet\n")
  })

  test("fail on anything else", function* () {
    for (const [node, reason] of [
      [call("demo.print", { text: '{"error":{"code":"E1","message":"no"}}', status: 1 }), /^E1: no$/],
      [call("demo.print", { text: '{"result":{}}', status: 7 }), /status 7/],
      [call("demo.print", { text: '{"result":{},"error":{"message":"no"}}' }), /neither a result nor an error/],
      [call("demo.print", { text: "done" }), /not JSON/],
      [call("demo.crash"), /<provider>\/demo\.mjs.*out of order/s]
    ]) {
      expect(yield* ask(vaultProject(), node)).toMatchObject({
        status: "Failed",
        reason: expect.stringMatching(reason)
      })
    }
  })

  const manifest = { version: 1, providerId: "p", command: ["sleep", "30"], capabilities: [{ name: "nap" }] }

  it.live("are held to their deadline, as is a shell that is given one", () =>
    Effect.gen(function* () {
      const capabilities = yield* Pipeline.providers(project({ "a/p.provider.json": { ...manifest, timeout: 0.05 } }))
      for (const node of [call("p.nap"), call("shell.run", { command: "exec sleep 30", timeout: 0.05 })]) {
        const result = yield* run(vaultProject(), [node], { capabilities })
        expect([result.status, result.reason]).toEqual(["Failed", "no answer within the deadline of 50ms"])
      }
    }).pipe(Effect.provide(services))
  )

  test("are refused when a manifest is broken", function* () {
    for (const [content, reason] of [
      ["{", "is not JSON"],
      [{ ...manifest, version: 2 }, "of version 2"],
      [{ ...manifest, comand: [] }, "manifest.comand: is unexpected"],
      [{ ...manifest, capabilities: [] }, "manifest.capabilities[0]: is missing"],
      [{ ...manifest, command: ["./gone"] }, "does not exist"]
    ]) {
      const error = yield* Effect.flip(Pipeline.providers(project({ "p.provider.json": content })))
      expect(error.reason).toMatch(/p\.provider\.json/)
      expect(error.reason).toContain(reason)
    }
  })
})

describe("resuming", () => {
  test("passes one Suspend at a time, keeps values, and changes nothing once finished", function* () {
    const root = vaultProject()
    const steps = [
      sh("printf a | tee -a n"),
      { type: "Loop", maxIterations: 2, body: suspend },
      put("out", { from: "stdout" })
    ]
    const again = run(root, steps, { log: join(root, "log"), resume: true })
    const results = yield* Effect.all([run(root, steps, { log: join(root, "log") }), again, again, again])
    expect(results.map(({ status }) => status)).toEqual(["Suspended", "Suspended", "Succeeded", "Succeeded"])
    expect([results[3].report, read(root, "n"), read(root, "out")]).toEqual([results[2].report, "a", "a"])
  })

  test("judges a Blocked step again, and does not repeat one that failed", function* () {
    const root = vaultProject()
    const [steps, log] = [[put("vault/a"), sh("printf a >> n; exit 9")], join(root, "log")]
    expect((yield* run(root, steps, { log })).status).toBe("Blocked")
    write(root, { "polydeukes.config.yaml": "protectedPaths: [other]" })
    const failed = yield* run(root, steps, { log, resume: true })
    expect(yield* run(root, steps, { log, resume: true })).toEqual(failed)
    expect([failed.reason, read(root, "n")]).toEqual(["the command exited with status 9", "a"])
  })

  test("refuses any other log, and leaves it as it is", function* () {
    const root = vaultProject()
    const options = { log: join(root, "log"), inputs: { a: "1" }, resume: true }
    const why = (steps, more) =>
      Effect.map(Effect.flip(run(root, steps, { ...options, ...more })), ({ reason }) => reason)
    expect(yield* why([suspend], {})).toContain("ENOENT")
    yield* run(root, [suspend], { ...options, resume: false })
    const before = read(root, "log")
    expect(yield* why([suspend, put("a")], {})).toContain("another pipeline")
    expect(yield* why([suspend], { inputs: { a: "2" } })).toContain("other inputs")
    expect(yield* why([suspend], { resume: false })).toContain("already holds entries")
    expect(read(root, "log")).toBe(before)
  })

  test("an interrupted fiber leaves its step interrupted, until the step is marked", function* () {
    const [root, started] = [vaultProject(), yield* Deferred.make()]
    const options = (effect) => ({ log: join(root, "log"), capabilities: [{ name: "x", run: () => effect }] })
    const fiber = yield* Effect.fork(
      run(root, [call("x")], options(Effect.zipRight(Deferred.succeed(started, 1), Effect.never)))
    )
    yield* Effect.zipRight(started, Fiber.interrupt(fiber))
    const resumed = { ...options(Effect.succeed({})), resume: true }
    expect((yield* run(root, [call("x")], resumed)).status).toBe("Interrupted")
    expect((yield* run(root, [call("x", {}, { safeToRepeat: true })], resumed)).status).toBe("Succeeded")
  })

  test("continues the run in the saved log of version 1", function* () {
    const root = vaultProject({ "notes/café.txt": "hi", log: fs.readFileSync("test/fixtures/replay/v1.jsonl") })
    const pipeline = yield* Pipeline.load("test/fixtures/pipeline/release.json")
    const result = yield* Pipeline.run({
      repoRoot: root,
      pipeline,
      inputs: { text: "hi" },
      log: join(root, "log"),
      resume: true
    })
    expect(result.output).toEqual({ stdout: "hi1\n" })
  })
})

describe("after SIGKILL", () => {
  const steps = [sh("printf a >> n"), sh("printf b >> n", { safeToRepeat: true })]
  // Each write to the log, with what resuming does when that line is torn and when it is whole.
  const points = [
    ["the header", "ab", "ab"],
    ["the start", "ab", "ab"],
    ["the first check", "ab", "ab"],
    ["the first intent", "ab", "Interrupted "],
    ["the first result", "Interrupted a", "ab"],
    ["the second check", "ab", "ab"],
    ["the second intent", "ab", "ab"],
    ["the second result", "abb", "ab"],
    ["the end", "ab", "ab"]
  ]
  points.forEach(([point, ...expected], index) =>
    test(`at ${point}`, function* () {
      for (const [i, fraction] of [0.5, 1].entries()) {
        const root = vaultProject({ "pipeline.json": { type: "Pipeline", steps } })
        const args = [resolve("test/fixtures/pipeline/killedRun.mjs"), String(index + 1), String(fraction)]
        const killed = yield* Effect.promise(() => execa(process.execPath, args, { cwd: root, reject: false }))
        expect([killed.signal, killed.stderr]).toEqual(["SIGKILL", ""])
        const log = join(root, "run.jsonl")
        const { status, replayLogHash } = yield* run(root, steps, { log, resume: true }).pipe(
          Effect.provide(Logger.remove(Logger.defaultLogger))
        )
        expect(`${status === "Succeeded" ? "" : `${status} `}${read(root, "n") ?? ""}`).toBe(expected[i])
        expect((yield* ReplayLog.verify({ path: log })).hash).toBe(replayLogHash)
      }
    })
  )
})
