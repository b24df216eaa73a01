import { NodeContext } from "@effect/platform-node"
import { Effect, Layer } from "effect"
import { execa } from "execa"
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import * as Embedded from "../../src/Embedded.js"
import * as ReplayLog from "../../src/ReplayLog.js"
import { bin, create, inputOf, judge } from "../support/calls.js"
import { vaultProject, write } from "../support/project.js"

const replay = async (cwd: string, ...args: Array<string>) => {
  const { exitCode, all } = await execa(bin("pdks-effect"), ["replay", "log", ...args], {
    cwd,
    reject: false,
    all: true
  })
  return [exitCode, all]
}

const saying = (status: number, text: string) => [status, expect.stringContaining(text)]

/** A project whose `log` holds a write of each file. A session makes the judge keep a baseline. */
const recorded = async (...names: Array<string>) => {
  const root = vaultProject()
  const session = { userMessages: [], toolCalls: [] }
  await Effect.forEach(names, (name) => judge(root, { ...inputOf(create(name, "TODO\n")), session })).pipe(
    Effect.provide(Layer.provide(ReplayLog.layer({ path: join(root, "log") }), [Embedded.layer, NodeContext.layer])),
    Effect.runPromise
  )
  return root
}

const noTodo = (enforce: string) => ({
  disciplines: [
    {
      id: "no-todo",
      why: "finish it",
      enforce,
      declare: {
        mechanism: "added-only",
        supply: { post: "empty" },
        extract: { todos: [{ op: "source", of: "post" }, { op: "lines" }, { op: "matches", re: "TODO" }] },
        relate: [{ id: "none", relation: { op: "empty", of: "todos" }, message: "found {value}" }]
      }
    }
  ]
})

it("verifies, names the first bad entry, and catches a cut tail with --expect", async () => {
  const root = await recorded("a", "b", "c")
  const log = join(root, "log")
  const text = readFileSync(log, "utf8")
  const { hash } = JSON.parse(text.split("\n").at(-2))
  expect(await replay(root, "--expect", hash)).toEqual([0, `entries: 3\nreplay_log_hash: ${hash}`])
  writeFileSync(log, text.slice(0, -20))
  expect(await replay(root)).toEqual(saying(0, "torn: "))
  expect(await replay(root, "--expect", hash)).toEqual(saying(1, "ends after entry 2"))
  writeFileSync(log, text.replace('"path":"b"', '"path":"B"'))
  expect(await replay(root, "--rejudge")).toEqual(saying(1, "entry 2 (line 3)"))
  writeFileSync(log, "")
  expect(await replay(root)).toEqual(saying(3, "not a replay log"))
  rmSync(log)
  expect(await replay(root)).toEqual(saying(3, "cannot read log"))
})

it("lists what would change, and leaves the telemetry and the baseline alone", async () => {
  const root = await recorded("a", "vault/b", "c")
  const records = () =>
    readdirSync(join(root, ".polydeukes")).map((name) => readFileSync(join(root, ".polydeukes", name), "utf8"))
  const before = records()
  expect(await replay(root, "--rejudge")).toEqual(
    saying(0, "(engine: embedded): 0 changed, 0 reworded, 0 unjudged, 3 same")
  )
  write(root, { "block.json": noTodo("block"), "advise.json": noTodo("advise") })
  expect(await replay(root, "--rejudge", "--config-layer", "block.json")).toEqual(saying(2, "2 changed"))
  expect(await replay(root, "--rejudge", "--config-layer", "advise.json")).toEqual(saying(0, "0 changed, 3 reworded"))
  write(root, { "polydeukes.config.yaml": "protectedPaths: [c]" })
  const [status, output] = await replay(root, "--rejudge")
  expect([status, output.match(/^entry .*/gm)]).toEqual([
    2,
    ["entry 2 changed: Blocked -> Upheld: write vault/b", "entry 3 changed: Upheld -> Blocked: write c"]
  ])
  expect([before.length, records()]).toEqual([2, before])
})

it("never calls it no change when it cannot judge", async () => {
  const root = await recorded("vault/a")
  expect(await replay(root, "--rejudge", "--config-layer", "gone.yaml")).toEqual(saying(3, "cannot rejudge"))
  expect(await replay(root, "--rejudge", "--timeout", "0")).toEqual(saying(3, "deadline"))
  expect(await replay(root, "--rejudge", "--engine", "pdks")).toEqual(saying(3, "baseline"))
  expect(await replay(root, "--config-layer", "a.yaml")).toEqual(saying(3, "needs --rejudge"))
  write(root, { "polydeukes.config.yaml": "protectedPaths: 1" })
  expect(await replay(root, "--rejudge")).toEqual(saying(3, "cannot rejudge"))
})
