import { describe, expect, it } from "vitest"
import { readDeclaration } from "../../../../src/internal/engine/rules/declaration.js"
import { evaluate } from "../../../../src/internal/engine/rules/evaluate.js"
import { worldsOf } from "../../../../src/internal/engine/rules/world.js"
import { readDiff } from "../../../../src/internal/engine/diff/reader.js"
import { create, inputOf, modify, newFileDiff, shell } from "../../../support/calls.js"
import { now, relate, rule, run, source } from "../support.js"

const json = { op: "json" }
const emptyOf = (...names: Array<string>) =>
  names.map((of) => ({ id: of, relation: { op: "empty", of }, message: `${of} has {value}` }))
const judged = (extract, more, call = create("a", "{"), args?: Array<string>) =>
  run({ disciplines: [rule(extract, undefined, more)] }, inputOf(call), args)
const events = ({ rows }) => rows.map((row: string) => row.split(" ")[0])

describe("several relate entries", () => {
  const extract = { text: source("post"), path: source("target.path"), old: source("pre"), data: source("post", json) }

  it("prints the first break and records them all, despite a supply pass", () => {
    expect(judged(extract, { supply: { pre: "pass" }, relate: emptyOf("old", "path", "text") })).toEqual({
      status: 2,
      lines: ["discipline 'd' broken on a: path has a"],
      rows: [
        'blocked d a [{"id":"path","witnesses":[{"key":"0","value":"a"}],"total":1},' +
          '{"id":"text","witnesses":[{"key":"0","value":"{"}],"total":1}]'
      ]
    })
  })

  it("cannot judge even after a break, and even when only advising", () => {
    expect(judged(extract, { relate: emptyOf("text", "old") }, undefined, [])).toEqual({
      status: 2,
      lines: ["discipline 'd' cannot judge a: pre — the world carries no source named 'pre'"],
      rows: ["blocked d a"]
    })
  })

  it("lets the left operand settle an entry", () => {
    const result = (of) => judged(extract, { supply: { pre: "pass" }, relate: relate({ op: "equal", of }) }).rows
    expect(result(["old", "data"])).toEqual(["skipped d a supply-pass"])
    expect(result(["data", "old"])).toEqual(["blocked d a"])
  })

  it.each([
    [[{ op: "union", of: ["path", "data"] }], "post"],
    [[{ op: "union", of: ["path", "text"] }, json], "x"]
  ])("blames a failure in %j on %s", (x, blamed) => {
    expect(judged({ ...extract, x }, {}).lines).toEqual([
      `discipline 'd' cannot judge a: ${blamed} — the value is not valid JSON`
    ])
  })

  it("keeps a witness block shut on a supply pass or a failure", () => {
    const event = (pre: string, of: string) =>
      events(judged(extract, { supply: { pre }, relate: emptyOf("text"), witness: { relate: emptyOf(of) } }))[0]
    expect([event("empty", "old"), event("pass", "old"), event("error", "old"), event("empty", "data")]).toEqual([
      "witnessed",
      "blocked",
      "blocked",
      "blocked"
    ])
  })
})

describe("a scope whose source is absent", () => {
  const x = source("post")

  it("leaves a fixed source out of scope, whatever the supply", () => {
    expect(judged({ x }, { scope: { source: "pre" }, supply: { pre: "empty" } }).rows).toEqual([
      "passed covenant-check a"
    ])
  })

  it.each([
    ["error", "^$", "blocked d a"],
    ["pass", ".", "skipped d a supply-pass"],
    ["empty", ".", "passed covenant-check a"],
    ["empty", "^$", expect.stringMatching(/^blocked d a \[/)]
  ])("follows a file's policy %s under /%s/", (flag, pattern, row) => {
    const more = { sources: { flag: { file: "flag" } }, scope: { source: "flag", include: [pattern] } }
    expect(judged({ x }, { ...more, supply: { flag } }).rows).toEqual([row])
  })
})

it("judges a command by a rule that reads only bound files", () => {
  const more = { mechanism: "pairing", sources: { f: { file: "f" } }, witness: undefined }
  const extract = { x: source("f"), y: source("f", { op: "first" }) }
  const config = { disciplines: [rule(extract, { op: "subset", of: "x", in: "y" }, more)] }
  expect(run(config, inputOf(shell("date")), [], { f: "" }).rows).toContain("passed d -")
})

it("reports an offender's side, and an undefined value by leaving it out", () => {
  const field = { op: "field", name: "v" }
  const relation = { op: "equal", of: ["x", "y"] }
  const sided = [{ id: "r", relation, messageBySide: { left: "L", right: "lost {value}{before}" } }]
  const extract = { x: source("post", json, field), y: source("pre", json, field) }
  expect(judged(extract, { relate: sided }, modify("a", "{}", "1"))).toMatchObject({
    lines: ["discipline 'd' broken on a: lost undefined"],
    rows: ['blocked d a [{"id":"r","witnesses":[{"key":"0","side":"right"}],"total":1}]']
  })
})

it("relates lists that the files of a diff share once, not once for each file", () => {
  const extract = { x: source("changes", { op: "items" }), y: source("list") }
  const more = { sources: { list: { file: "list" } }, supply: { list: "empty" } }
  const declaration = readDeclaration("d", rule(extract, { op: "subset", of: "x", in: "y" }, more).declare)
  const input = readDiff(newFileDiff("a") + newFileDiff("b"))
  const worldOf = worldsOf(input, { root: "/project", now, unattended: false, files: new Map() })
  const [first, second] = input.toolCalls.map((call) => {
    const judgment = evaluate(declaration, worldOf(call, undefined), { seesChangeSet: true, unattended: false })
    return judgment.result === "broken" ? judgment.broken[0].offenders : []
  })
  expect(first).toHaveLength(2)
  expect(second).toBe(first)
})

it("a text too long for a pattern's stack is refused with a row", () => {
  const x = source("post", { op: "matches", re: "^(?:(a)|(b))*$" })
  const { lines, rows, status } = judged({ x }, {}, create("a", "a".repeat(1e7)))
  expect([status, rows, lines]).toEqual([2, ["blocked covenant-check -"], [expect.stringMatching(/cannot read/)]])
})
