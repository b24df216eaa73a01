import { describe, expect } from "@effect/vitest"
import { Effect, TestClock } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import * as Pipeline from "../src/Pipeline.js"
import { project, vaultProject } from "./support/project.js"
import { call, put, read, run, sh, suspend, test } from "./support/pipeline.js"

describe("nodes", () => {
  test("give the hash that the first release printed", function* () {
    const steps = [put("NOTES.md", { from: "text" }), { ...suspend, reason: "read the notes" }, call("changes.check")]
    const { replayLogHash } = yield* run(vaultProject(), steps, { inputs: { text: "hello" } })
    expect(replayLogHash).toBe("6442b6aea2895d81d4a27046f7d4a157f099ef05c36957a5fd5330a1cd02ebae")
  })

  test("report each value on one line, in the bytes that the first release printed", function* () {
    const { report } = yield* run(vaultProject(), [], { inputs: { a: "\\n\t\b\x7f\ud800😀\u2028\u2067" } })
    expect(report).toContain("output.a: \\\\n\\t\\u0008\\u007f\\ud800😀\\u2028\u2067\n")
  })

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
    [put("a", [{ from: "name" }]), /args\.content\[0\]: must be a string/],
    [put("a", 2 ** 64), /args\.content: .*number below 2\^53/],
    [sh({ from: "written" }), /takes its command as a literal/],
    [call("shell.run", { command: "true", timeout: "5s" }), /timeout of shell\.run .* not 5s/],
    [call("memory.search", { query: "a", limit: 0 }), /limit of memory\.search .* not 0/],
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
    expect(yield* why({ logPath: "log" })).toContain("did you mean log?")
    expect(yield* why({ transactions: true })).toContain("did you mean transaction?")
    expect(yield* why({ transaction: { changeset: true } })).toContain("did you mean changeSet?")
    expect(yield* why({ retryFailed: true })).toContain("needs resume")
    expect(yield* why({}, "")).toContain("repoRoot: must not be empty")
  })
})
