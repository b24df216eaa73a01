// What differs on Effect 4, written as its users would. `npm run test:effect4` runs it beside the shared tests.
import { NodeServices } from "@effect/platform-node"
import { describe, expect, it } from "@effect/vitest"
import { Cause, Deferred, Duration, Effect, Fiber, FileSystem, Layer, Schema, Stream } from "effect"
import { Prompt, Response, Tool, Toolkit } from "effect/ai"
import { ChildProcess, ChildProcessSpawner } from "effect/process"
import { TestClock } from "effect/testing"
import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { Blocked, checkChangeSet, CovenantInput, Upheld, Verdict, verdict } from "polydeukes-effect"
import * as EffectAi from "polydeukes-effect/EffectAi"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as Pipeline from "polydeukes-effect/Pipeline"
import * as Rules from "polydeukes-effect/Rules"
import { agent, bash, generate, mappings, stream, write } from "../EffectAi/support.js"
import { inputOf, newFileDiff } from "../support/calls.js"
import { project, vaultProject } from "../support/project.js"

const layer = Layer.merge(Embedded.layer, NodeServices.layer)
const test = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layer))
const judgeNothing = (options = {}) => verdict(checkChangeSet({ repoRoot: vaultProject(), diff: "", ...options }))

it("runSync works over Embedded, also once the checks have used up their turn", () => {
  const check = verdict(checkChangeSet({ repoRoot: vaultProject(), diff: newFileDiff("vault/a") }))
  const verdicts = Effect.runSync(Effect.provide(Effect.replicateEffect(check, 300), Embedded.layer))
  expect(verdicts.filter(Verdict.isBlocked)).toHaveLength(300)
})

test("a timeout that Effect 4 would read as negative or as zero is refused", function* () {
  const wrong = ["-1 seconds", -1n, Duration.seconds(-1), {}, { secs: 5 }, { seconds: NaN }, { seconds: 1, ms: 5 }]
  for (const timeout of wrong) expect(yield* judgeNothing({ timeout })).toMatchObject({ kind: "InvalidInput" })
  for (const timeout of [{ minutes: 1 }, "1 minute", Duration.infinity]) {
    expect(yield* judgeNothing({ timeout })).toBeInstanceOf(Upheld)
  }
})

describe("schemas", () => {
  const decode = Schema.decodeUnknownSync(CovenantInput.CovenantInput)

  test("an optional key may be absent or undefined", function* () {
    const input = yield* Evidence.shell({ repoRoot: vaultProject(), command: "ls" })
    expect(decode(input).toolCalls).toHaveLength(1)
    expect(decode(inputOf({ name: "a", args: undefined }, { name: "b" })).toolCalls).toHaveLength(2)
  })

  it("an error names the field of the member that was meant", () => {
    const fileChange = { kind: "modify", path: "a", post: "" }
    expect(() => decode(inputOf({ name: "a", fileChange }))).toThrow(/^Missing key\s+at .*\["pre"\]$/)
    expect(() => decode({ ...inputOf(), tools: { mutating: [], shell: ["sh"], commandArgs: [] } })).toThrow(
      /must not be empty when shell names a tool\s+at .*\["commandArgs"\]/
    )
  })

  test("a pipeline's node of an unknown type is refused with its place and its type", function* () {
    const pipeline = { type: "Pipeline", steps: [{ type: "Branch" }] }
    const { reason } = yield* Effect.flip(Pipeline.run({ repoRoot: vaultProject(), pipeline }))
    expect(reason).toMatch(/^pipeline\.steps\[0\].*"Branch"/)
  })

  it.each([{}, { findings: [] }, { findings: undefined }])("a verdict decoded from %j has no findings", (stored) => {
    const decoded = Schema.decodeUnknownSync(Verdict.Verdict)({ _tag: "Blocked", reason: "no", ...stored })
    expect([decoded.findings, Object.hasOwn(decoded, "findings")]).toEqual([[], true])
    expect(Schema.encodeSync(Schema.toCodecJson(Verdict.Verdict))(decoded)).toEqual({
      _tag: "Blocked",
      reason: "no",
      findings: []
    })
  })
})

describe("evidence", () => {
  test("gives Node's words for a file error", function* () {
    const { reason } = yield* Effect.flip(
      Evidence.write({ repoRoot: vaultProject({ a: "" }), path: "a/b", content: "" })
    )
    expect(reason).toContain("ENOTDIR")
  })

  test("reads through a file system that is not Node's", function* () {
    const input = yield* Evidence.write({ repoRoot: vaultProject({ a: "disk" }), path: "a", content: "" }).pipe(
      Effect.updateService(FileSystem.FileSystem, (fs) => ({
        ...fs,
        readFile: () => Effect.succeed(Buffer.from("own"))
      }))
    )
    expect(input.toolCalls[0].fileChange.pre).toBe("own")
  })
})

describe("the AI guard", () => {
  /** A write that reports progress, and changes the file only once `proceed` is done. */
  const slowWrite = Effect.gen(function* () {
    const [root, started, proceed] = [vaultProject({ a: "old" }), yield* Deferred.make(), yield* Deferred.make()]
    const [seen, fs] = [[], yield* FileSystem.FileSystem]
    const handler = Effect.fn(function* ({ content, path }, { preliminary }) {
      yield* preliminary("started")
      yield* Deferred.succeed(started, true)
      yield* Deferred.await(proceed)
      yield* fs.writeFileString(join(root, path), content)
      return "written"
    })
    const noting = (...args) => Effect.tap(mappings.write(...args), (input) => Effect.sync(() => seen.push(input)))
    const toolkit = yield* agent(root, { tools: { write: noting } }, { write: handler }).toolkit
    const call = (content) => Stream.unwrap(toolkit.handle("write", { path: "a", content }))
    const preImages = () => seen.map(({ toolCalls }) => toolCalls[0].fileChange.pre)
    return {
      call,
      preImages,
      proceed: Deferred.succeed(proceed, true),
      root,
      started: Deferred.await(started),
      toolkit
    }
  })

  test("passes progress on while the handler runs", function* () {
    const { call, proceed } = yield* slowWrite
    const results = yield* Stream.runCollect(Stream.tap(call("new"), () => proceed))
    expect(results).toMatchObject([
      { preliminary: true, result: "started" },
      { preliminary: false, result: "written" }
    ])
  })

  test("holds the write lock until the handler's stream ends", function* () {
    const { preImages, proceed, started, toolkit } = yield* slowWrite
    const both = yield* Effect.forkChild(stream(toolkit, [write("a", "first"), write("a", "second")]))
    yield* started
    yield* TestClock.adjust("1 second")
    expect(preImages()).toEqual(["old"])
    yield* proceed
    yield* Fiber.join(both)
    expect(preImages()).toEqual(["old", "first"])
  })

  test("stops the handler and frees the lock when its stream is dropped", function* () {
    const { call, preImages, proceed, root } = yield* slowWrite
    yield* Stream.runHead(call("dropped"))
    yield* proceed
    yield* Stream.runDrain(call("kept"))
    expect([preImages(), readFileSync(join(root, "a"), "utf8")]).toEqual([["old", "old"], "kept"])
  })

  test("runs a call once, however often its stream is read", function* () {
    const { ran, toolkit } = agent(vaultProject())
    const call = (yield* toolkit).handle("bash", { command: "ls" })
    const results = yield* call
    expect([yield* Stream.runCount(results), yield* Stream.runCount(results), ran]).toEqual([1, 0, ["ls"]])
    yield* Stream.runDrain(yield* call)
    expect(ran).toEqual(["ls", "ls"])
  })

  test("runs nothing on invalid parameters, or with an invalid deadline", function* () {
    const { ran, toolkit } = agent(vaultProject())
    const results = yield* Stream.runCollect(Stream.unwrap((yield* toolkit).handle("write", { path: 1 })))
    expect([results, ran]).toMatchObject([[{ isFailure: true, result: { kind: "InvalidInput" } }], []])
    const [{ result }] = yield* generate(agent(vaultProject(), { timeout: "soon" }).toolkit, [write("a")])
    expect(result.reason).toContain("timeout must be a duration")
  })

  test("gives the model an advisory beside the result, and every part encodes", function* () {
    const { toolkit } = agent(vaultProject({ "vault/key": "" }), { enforce: "advise" })
    const results = yield* generate(toolkit, [write("vault/key"), bash("ls vault"), write("vault")])
    expect(results[0].encodedResult).toEqual({ result: "written", advisory: expect.stringContaining("vault/key") })
    const encoded = yield* Schema.encodeEffect(Schema.Array(Response.Part(yield* toolkit)))(results)
    expect(encoded.map(({ result }) => result)).toMatchObject(["written", null, { _tag: "Unjudged" }])
  })

  test("adds the advisory to a tool's own output for the model", function* () {
    const handlers = { bash: (_, { modelOutput }) => modelOutput([Prompt.textPart({ text: "listed" })]) }
    const { toolkit } = agent(vaultProject(), { enforce: "advise" }, handlers)
    const [{ modelOutput }] = yield* generate(toolkit, [bash("rm vault")])
    expect(modelOutput.map(({ text }) => text)).toEqual(["listed", expect.stringContaining("names the protected path")])
  })

  test("masks a handler's failure", function* () {
    const secret = "made-up-5Jd7Kw3Rt9"
    const root = project({
      "polydeukes.config.yaml": Rules.toConfig([Rules.secret([".env"])]),
      ".env": `KEY=${secret}\n`
    })
    const { toolkit } = agent(root, {}, { read: () => Effect.fail({ said: `bad key ${secret}` }) })
    const results = yield* (yield* toolkit).handle("read", { path: "a" })
    expect(yield* Effect.flip(Stream.runDrain(results))).toEqual({ said: "bad key [redacted]" })
  })

  test("passes a call's id on, and refuses with Blocked itself", function* () {
    const ids = []
    const { toolkit } = agent(
      vaultProject(),
      {},
      { bash: (_, call) => Effect.sync(() => void ids.push(call.toolCallId)) }
    )
    const [, refused] = yield* generate(toolkit, [bash("ls"), bash("rm vault")])
    expect([ids, refused.result]).toEqual([["1.0"], expect.any(Blocked)])
  })

  test("ends what a ChildProcess leaves running before the verdict, and keeps its environment", function* () {
    const root = vaultProject()
    const start = ChildProcess.make("sh", ["-c", "setsid sleep 60 >/dev/null 2>&1 & echo $! > pid; echo $HOME"], {
      cwd: root
    })
    const handler = () =>
      ChildProcessSpawner.ChildProcessSpawner.use((spawner) =>
        spawner.string(ChildProcess.pipeTo(start, ChildProcess.make("cat")))
      )
    const { toolkit } = agent(root, { transaction: { store: project(), background: "end" } }, { bash: handler })
    expect(yield* generate(toolkit, [bash("make")])).toMatchObject([{ result: `${process.env.HOME}\n` }])
    const pid = readFileSync(join(root, "pid"), "utf8").trim()
    expect(spawnSync("ps", ["-o", "state=", "-p", pid], { encoding: "utf8" }).stdout.trim()).toMatch(/^(Z|$)/)
  })

  test("cannot guard a tool that the client runs, and says so", function* () {
    const Kit = Toolkit.make(Tool.make("bash", { execution: "client" }))
    const guarded = (tools) => EffectAi.guard(Kit, { repoRoot: vaultProject(), tools })
    for (const tools of [mappings, {}]) {
      expect(Cause.pretty((yield* Effect.exit(guarded(tools))).cause)).toContain("bash runs at the client")
    }
    expect(Object.keys((yield* guarded({ bash: "allow" })).tools)).toEqual(["bash"])
  })
})
