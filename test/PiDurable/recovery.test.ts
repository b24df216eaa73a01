import { describe, expect, it } from "@effect/vitest"
import { execaNode } from "execa"
import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { project, write as save } from "../support/project.js"
import { bash, failure, read, ruledProject, script, success, write } from "./support.js"

/** Kills a real harness at `stage` of the call, and resumes it from storage in a new process. */
const killedAndResumed = async (stage, call, meanwhile = {}) => {
  const [root, storage] = [ruledProject(), project()]
  const run = (...args) =>
    execaNode({ cwd: root, reject: false })(resolve("test/fixtures/piDurable/killed.mjs"), [storage, ...args])
  expect(await run(stage, JSON.stringify([[call]]))).toMatchObject({ signal: "SIGKILL" })
  save(root, meanwhile)
  const resumed = await run("never", "[]")
  expect(resumed).toMatchObject({ exitCode: 0 })
  return { root, results: JSON.parse(resumed.stdout), events: read(root, "events.log").trim().split("\n") }
}

const interrupted = [failure(/interrupted/)]
const command = "echo once >> fatal"
const put = ["put", { path: "fatal" }]

describe("after SIGKILL while judging", () => {
  it.each([
    [write("fatal"), "fatal"],
    [bash(command), command]
  ])("%j never runs", async (call, subject) => {
    const { events, results, root } = await killedAndResumed("judging", call)
    expect([events, results, existsSync(join(root, "fatal"))]).toEqual([[`judging ${subject}`], interrupted, false])
  })

  it("a safe tool is judged again before it runs", async () => {
    const { events, results } = await killedAndResumed("judging", put)
    expect([events, results]).toEqual([["judging fatal", "judging fatal", "executing fatal"], [success()]])
  })
})

describe("after SIGKILL while executing", () => {
  it.each([
    [write("fatal", "once\n"), "fatal"],
    [bash(command), command]
  ])("%j does not run twice", async (call, subject) => {
    const { events, results, root } = await killedAndResumed("executing", call)
    expect(events).toEqual([`judging ${subject}`, `executing ${subject}`])
    expect([results, read(root, "fatal")]).toEqual([interrupted, "once\n"])
  })

  it("a safe tool is judged again, under the rules of that time", async () => {
    const stricter = { "polydeukes.config.yaml": "protectedPaths: [fatal]" }
    const { events, results } = await killedAndResumed("executing", put, stricter)
    expect([events, results]).toEqual([["judging fatal", "executing fatal", "judging fatal"], [failure(/Blocked/)]])
  })

  it("a script goes on guarded, and its earlier advisory still reaches the model", async () => {
    const writes = [write("a", "todo"), write("fatal"), write("vault/key")].map(([, args]) => args)
    const code = `for (const args of ${JSON.stringify(writes)}) await tools.write(args).catch(() => {})`
    const { events, results } = await killedAndResumed("executing", script(code))
    expect(events).toEqual(["judging a", "executing a", "judging fatal", "executing fatal", "judging vault/key"])
    expect(results).toEqual([success(/Blocked[^]*Advisory/)])
  })
})
