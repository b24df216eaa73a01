import {
  appendFileSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync
} from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { describe, expect, it } from "vitest"
import { makeJudge } from "../../../../src/internal/engine/judge/check.js"
import { noDeadline } from "../../../../src/internal/engine/runtime/deadline.js"
import { create, inputOf, newFileDiff, shell } from "../../../support/calls.js"
import { project, rows, write } from "../../../support/project.js"
import { checkIn, now } from "../support.js"

const session = { userMessages: [], toolCalls: [] }

/** One judge that lives on, with a clock that moves at each call. */
const conversation = (count = 3) => {
  const files = Array.from({ length: count }, (_, i) => [`db/vault/${i}`, "old"])
  const root = project({
    "polydeukes.config.yaml": { protectedPaths: ["db/vault", "missing"] },
    "far/target": "old",
    ...Object.fromEntries(files)
  })
  const at = (path: string) => join(root, path)
  symlinkSync(at("far/target"), at("db/vault/link"))
  linkSync(at("db/vault/1"), at("twin"))
  const judge = makeJudge()
  let [time, looks] = [now, 0]
  // The engine checks its deadline before each file that it looks at.
  const surroundings = { now: () => time++, deadline: { ...noDeadline, check: () => void looks++ } }
  const ask = (subject) => checkIn(root, subject, judge, surroundings)
  const observe = () => {
    const before = rows(root).length
    looks = 0
    ask({ input: { ...inputOf(create("a")), session } })
    return rows(root)
      .slice(before, -1)
      .map((row) => row[2])
  }
  const settle = async () => {
    for (let tries = 0; tries < 500; tries++) {
      await setTimeout(10)
      observe()
      if (looks <= 7 && tries > 2) return
    }
    throw new Error(`the engine still takes ${looks} looks`)
  }
  return { root, at, ask, observe, settle }
}

describe("the very next call reports", () => {
  it.each(
    Object.entries({
      "a write that keeps the size and the times": (at) => {
        const { atime, mtime } = statSync(at("db/vault/0"))
        writeFileSync(at("db/vault/0"), "new")
        utimesSync(at("db/vault/0"), atime, mtime)
      },
      "a new file": (at) => writeFileSync(at("db/vault/new"), ""),
      "a removed file": (at) => rmSync(at("db/vault/2")),
      "a write through a hard link": (at) => writeFileSync(at("twin"), "new"),
      "a write to a link's target": (at) => writeFileSync(at("far/target"), "new"),
      "a folder above that is replaced": (at) => {
        renameSync(at("db"), at("gone"))
        mkdirSync(at("db"))
      },
      "an entry that appears": (at) => writeFileSync(at("missing"), "")
    })
  )("%s", async (name, change) => {
    const { at, observe, settle } = conversation()
    await settle()
    change(at)
    expect([observe(), observe()]).toEqual([[name.includes("appears") ? "missing" : "db/vault"], []])
  })
})

it.each([
  ["a new file at once", "db/vault/new", () => {}],
  ["a write in place after a command", "db/vault/0", (ask) => ask({ input: { ...inputOf(shell("make")), session } })],
  ["a write in place after a second", "db/vault/0", () => setTimeout(1100)]
])("among many files, reports %s", async (_, path, before) => {
  const { root, ask, observe, settle } = conversation(120)
  await settle()
  await before(ask)
  write(root, { [path]: "new" })
  expect(observe()).toEqual(["db/vault"])
})

it("leaves the file alone while nothing changes, and restores it when it is lost", async () => {
  const { at, observe, settle } = conversation()
  await settle()
  const stored = () => readFileSync(at(".polydeukes/baseline.json"), "utf8")
  const first = stored()
  expect([observe(), stored()]).toEqual([[], first])
  rmSync(at(".polydeukes/baseline.json"))
  expect([observe(), observe()]).toEqual([[at(".polydeukes/baseline.json")], []])
})

it.each([
  ["a session", { input: { ...inputOf(create("db/vault/0")), session } }],
  ["a diff", { diff: newFileDiff("db/vault/0") }]
])("does not let an old advised row of %s explain a later change", async (_, subject) => {
  const { root, ask, observe, settle } = conversation()
  await settle()
  ask({ ...subject, enforce: "advise" })
  observe()
  write(root, { "db/vault/0": "new" })
  expect(observe()).toEqual(["db/vault"])
})

it("finds an explaining row far into a long log", () => {
  const { root, at, observe } = conversation()
  observe()
  const row = (event: string) => `2031-01-01T00:00:00.000Z\t${event}\tself-mod\tdb/vault\n`
  appendFileSync(at(".polydeukes/roi.log"), row("passed").repeat(30_000) + row("advised"))
  write(root, { "db/vault/0": "new", missing: "" })
  expect(observe()).toEqual(["missing"])
})
