import { describe, expect } from "@effect/vitest"
import { Deferred, Effect, Fiber, Logger } from "effect"
import { execa } from "execa"
import * as fs from "node:fs"
import { join, resolve } from "node:path"
import * as Pipeline from "../../../src/Pipeline.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import { vaultProject, write } from "../../support/project.js"
import { call, put, read, run, sh, suspend, test } from "../../support/pipeline.js"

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

  test("retries a failed step only when asked, and only if it is safe to repeat", function* () {
    const root = vaultProject()
    const steps = (more) => [sh("printf a >> n"), sh("printf b >> n; test -e ready", more), sh("printf c >> n")]
    const [safe, options] = [steps({ safeToRepeat: true }), { log: join(root, "log"), resume: true, retryFailed: true }]
    const first = yield* run(root, steps({}), { log: options.log })
    const unsafe = yield* run(root, steps({}), options)
    expect([unsafe.reason, unsafe.replayLogHash]).toEqual([
      expect.stringContaining("safeToRepeat"),
      first.replayLogHash
    ])
    expect((yield* run(root, safe, { ...options, retryFailed: false })).status).toBe("Failed")
    expect([(yield* run(root, safe, options)).status, read(root, "n")]).toEqual(["Failed", "abb"])
    write(root, { ready: "" })
    expect((yield* run(root, safe, options)).status).toBe("Succeeded")
    expect((yield* run(root, safe, { ...options, retryFailed: false })).status).toBe("Succeeded")
    expect(read(root, "n")).toBe("abbbc")
  })

  test("keeps a named file's text out of every entry, and never resumes with a placeholder for it", function* () {
    const root = vaultProject()
    const steps = [
      sh("echo hunter1 > .env; cat .env"),
      put(".env", { from: "text" }),
      suspend,
      put("copy", { from: "stdout" })
    ]
    const options = { log: join(root, "log"), inputs: { text: "hunter2" }, redact: [".env"] }
    expect((yield* run(root, steps, options)).status).toBe("Suspended")
    expect((yield* run(root, steps, { ...options, resume: true })).reason).toContain("stdout was kept out of the log")
    expect([read(root, ".env"), read(root, "copy"), read(root, "log").includes("hunter")]).toEqual([
      "hunter2",
      undefined,
      false
    ])
  })

  test("logs no secret that reads like a path, or is reached through a variable or a link", function* () {
    const text = "PASS=hunter2\nCERT=/run/secrets/tls"
    for (const [step, inputs] of [
      [put(".env", { from: "text" }), { text }],
      [sh("cat .env"), {}],
      [sh('cat "$VALUE_file"'), { file: ".env" }],
      [sh('cat "$VALUE_file"; false'), { file: ".env" }],
      [put("link", { from: "text" }), { text: "hunter3" }]
    ]) {
      const root = vaultProject({ ".env": text })
      fs.symlinkSync(".env", join(root, "link"))
      yield* run(root, [step], { log: join(root, "log"), inputs, redact: [".env", "secrets"] })
      expect(read(root, "log")).toContain('"type":"result"')
      expect(read(root, "log")).not.toContain("hunter")
    }
  })

  test("keeps a secret file's name, and the results of the steps after it", function* () {
    const root = vaultProject()
    const steps = [put(".env"), sh("printf hi"), suspend, sh('printf "$VALUE_stdout $VALUE_written"')]
    const options = { log: join(root, "log"), redact: [".env"] }
    yield* run(root, steps, options)
    expect((yield* run(root, steps, { ...options, resume: true })).output).toEqual({ stdout: "hi .env" })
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
    ["the check of the first changes", "Interrupted a", "Interrupted a"],
    ["the first result", "Interrupted a", "ab"],
    ["the second check", "ab", "ab"],
    ["the second intent", "ab", "ab"],
    ["the check of the second changes", "abb", "abb"],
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
