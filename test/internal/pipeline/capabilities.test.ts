import { describe, expect } from "@effect/vitest"
import { Context, Data, Effect } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import { Covenant } from "../../../src/index.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import * as TestSpawner from "../../../src/TestSpawner.js"
import { commitAll, project, vaultProject } from "../../support/project.js"
import { call, put, read, run, sh, test } from "../../support/pipeline.js"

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

  test("are Blocked on a commit in a worktree that the same command adds", function* () {
    const root = commitAll(vaultProject())
    const result = yield* run(root, [sh("git worktree add -q new && git -C new commit --allow-empty -m x")])
    expect([result.status, fs.existsSync(join(root, "new"))]).toEqual(["Blocked", false])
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

  test("a value that a shell cannot take fails the step before it is judged", function* () {
    for (const [text, reason] of [
      ["a\0b", "VALUE_text holds a NUL"],
      ["é".repeat(65_536), "VALUE_text is larger than the limit of 128 KiB"],
      ["soon", "the timeout of shell.run must be"]
    ]) {
      const root = vaultProject()
      const node = call("shell.run", { command: "touch ran", timeout: text === "soon" ? { from: "text" } : 9 })
      const result = yield* run(root, [node], { inputs: { text } })
      expect(result).toMatchObject({ status: "Failed", reason: expect.stringContaining(reason) })
      expect(fs.readdirSync(root)).toEqual(["polydeukes.config.yaml"])
    }
    const text = "x".repeat(128 * 1024 - "VALUE_text=\0".length)
    expect((yield* run(vaultProject(), [sh('printf %s "$VALUE_text"')], { inputs: { text } })).output.stdout).toBe(text)
  })

  test("output that is not UTF-8 fails only a step that uses it", function* () {
    const [root, latin1] = [vaultProject(), sh("printf 'caf\\351'")]
    for (const user of [put("a", { from: "stdout" }), sh('echo "$VALUE_stdout" > a')]) {
      expect(yield* run(root, [latin1, user])).toMatchObject({ reason: expect.stringContaining("not UTF-8") })
    }
    expect(read(root, "a")).toBeUndefined()
    yield* run(root, [latin1, put("a", { from: "text" })], { inputs: { text: "\uFFFD" } })
    expect(read(root, "a")).toBe("\uFFFD")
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

  test("replace a value only with a result that they declare", function* () {
    const root = vaultProject()
    const capabilities = [{ name: "x", results: ["text"], run: () => Effect.succeed({ text: "new", path: "other" }) }]
    const steps = [call("x"), put({ from: "path" }, { from: "text" })]
    yield* run(root, steps, { capabilities, inputs: { path: "mine", text: "old" } })
    expect([read(root, "mine"), read(root, "other")]).toEqual(["new", undefined])
  })

  test("fail with their real error", function* () {
    class NotFound extends Data.TaggedError("NotFound")<{ id: number }> {}
    const circular = new Error("again")
    circular.cause = circular
    for (const [effect, reason] of [
      [Effect.fail(new Error("no route")), "no route"],
      [Effect.die(new TypeError("oops")), "oops"],
      [Effect.tryPromise(() => Promise.reject(new Error("refused"))), "refused"],
      [Effect.fail(new Error("fetch failed", { cause: new Error("offline") })), "fetch failed: offline"],
      [new NotFound({ id: 7 }), "NotFound id=7"],
      [Effect.fail({ code: 7 }), '{"code":7}'],
      [Effect.fail(circular), expect.stringMatching(/^again/)],
      [Effect.succeed({}), "the result of x lacks id"],
      [Effect.succeed({ id: 1 }), "the result of x must have a string under id"]
    ]) {
      const capabilities = [{ name: "x", results: ["id"], run: () => effect }]
      expect(yield* run(vaultProject(), [call("x")], { capabilities })).toMatchObject({ status: "Failed", reason })
    }
  })
})
