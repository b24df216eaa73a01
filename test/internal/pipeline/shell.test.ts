import { describe, expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import * as Pipeline from "../../../src/Pipeline.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import { call, put, read, run, services, sh, test } from "../../support/pipeline.js"
import { project, vaultProject } from "../../support/project.js"

const live = (name: string, body) => it.live(name, () => Effect.provide(Effect.gen(body), services))

describe("shell.run in a transaction", () => {
  const tidy = "echo changed > vault/key; echo made > other"

  test("is undone when it changes a guarded file, but not the run's log or its earlier steps", function* () {
    const root = vaultProject({ "vault/key": "secret", tidy })
    const [log, steps] = [join(root, "log"), [put("first"), sh("echo kept > second"), sh("sh tidy"), put("later")]]
    const result = yield* run(root, steps, { log })
    expect([result.status, result.reason]).toEqual(["Blocked", expect.stringContaining("vault/key")])
    expect(["vault/key", "other", "first", "second", "later"].map((name) => read(root, name))).toEqual([
      "secret",
      "made\n",
      "x",
      "kept\n",
      undefined
    ])
    expect((yield* ReplayLog.verify({ path: log })).hash).toBe(result.replayLogHash)
  })

  test("can be turned off", function* () {
    const root = vaultProject({ "vault/key": "secret", tidy })
    expect([(yield* run(root, [sh("sh tidy")], { transaction: false })).status, read(root, "vault/key")]).toEqual([
      "Succeeded",
      "changed\n"
    ])
  })

  test("gives its output, and keeps the harmless changes of a command that fails", function* () {
    const root = vaultProject()
    const steps = [sh("printf a"), put("out", { from: "stdout" }), sh("printf b > half; exit 1")]
    const { status } = yield* run(root, steps, { transaction: { store: project() } })
    expect([status, read(root, "out"), read(root, "half")]).toEqual(["Failed", "a", "b"])
  })
})

describe.runIf(process.platform === "linux")("no descendant runs on", () => {
  const daemon = "(sleep 60 >/dev/null 2>&1 & echo $! > pid.tmp; mv pid.tmp pid); sleep 60"
  const isAlive = (root: string) => {
    const stat = `/proc/${read(root, "pid").trim()}/stat`
    return fs.existsSync(stat) && !/\) Z /.test(fs.readFileSync(stat, "utf8"))
  }

  live("after a command's timeout", function* () {
    const root = vaultProject()
    const { reason } = yield* run(root, [call("shell.run", { command: daemon, timeout: 1 })])
    expect([reason, isAlive(root)]).toEqual([expect.stringContaining("deadline"), false])
  })

  live("after a signal has ended the shell", function* () {
    const root = vaultProject()
    const { reason } = yield* run(root, [sh(daemon.replace(/sleep 60$/, "kill -INT $$$$"))])
    expect([reason, isAlive(root)]).toEqual([expect.stringContaining("SIGINT"), false])
  })

  live("after a run is interrupted in a provider", function* () {
    const manifest = { version: 1, providerId: "p", command: ["sh", "./main"], capabilities: [{ name: "wait" }] }
    const [root, folder] = [vaultProject(), project({ "p.provider.json": manifest, main: daemon })]
    const fiber = yield* Effect.fork(run(root, [call("p.wait")], { capabilities: yield* Pipeline.providers(folder) }))
    while (read(root, "pid") === undefined) yield* Effect.sleep(5)
    expect(isAlive(root)).toBe(true)
    yield* Fiber.interrupt(fiber)
    expect(isAlive(root)).toBe(false)
  })
})
