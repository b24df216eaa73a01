import { describe, expect, it } from "vitest"
import { create, forbid, inputOf, modify, newFileDiff, shell } from "../../../support/calls.js"
import { now, relate, rule, run, source } from "../support.js"

const detail = ({ rows }) => JSON.parse(rows[0].split(" ").slice(3).join(" ") || "[{}]")[0].witnesses ?? []
const pairs = (result) => detail(result).map(({ key, value }) => [key, value])
const json = { op: "json" }
const items = { op: "items" }
const lines = { op: "lines" }

describe("steps", () => {
  const objects = '[{"n":2,"t":[1]},{"n":1},{"n":"x"},7]'
  const numbers = (op: string, ...when) => [json, items, { op, when }, { op: "field", name: "n" }]
  it.each([
    [
      " a \r\n\nb",
      [lines],
      [
        ["1", "a"],
        ["3", "b"]
      ]
    ],
    [
      '{"a":{"b":[5,6]}}',
      [json, { op: "select", path: "a.b" }],
      [
        ["0", 5],
        ["1", 6]
      ]
    ],
    ['{"a":null}', [json, { op: "select", path: "a" }], [["0", null]]],
    ['{"a":[1]}', [json, { op: "select", path: "a.0" }], []],
    ["{}", [json, { op: "select", path: "constructor" }], []],
    [
      '{"b":{"2":[],"1":{}},"10":0}',
      [json, { op: "flattenKeys" }],
      [
        ["b.2", "b.2"],
        ["10", "10"]
      ]
    ],
    [
      objects,
      [json, items, { op: "keyBy", field: "n" }, { op: "field", name: "t" }],
      [
        ["2", [1]],
        ["1", undefined],
        ["x", undefined]
      ]
    ],
    [objects, numbers("filter", { field: "n", gte: 1 }, { field: "n", lte: 1 }), [["1", 1]]],
    [objects, numbers("filter", { field: "t", eq: [1] }, { field: "t", size: 1 }), [["0", 2]]],
    [objects, numbers("filter", { field: "n", notIn: [2, "1"] }, { field: "n", ne: "x" }), [["1", 1]]],
    [objects, numbers("afterLast", { field: "n", eq: 1 }), [["2", "x"]]],
    [
      "[10,9]",
      [json, items, { op: "sort" }],
      [
        ["1", 9],
        ["0", 10]
      ]
    ],
    ['[9,"10"]', [json, items, { op: "sort" }, { op: "first" }], [["1", "10"]]],
    [
      '[[1,null,{"toString":1}]]',
      [json, items, { op: "allMatches", re: ".+" }],
      [["1,,[object Object]", "1,,[object Object]"]]
    ],
    [
      "a1 b C3",
      [{ op: "allMatches", re: "[a-c](\\d)?", i: true }],
      [
        ["1", "a1"],
        ["3", "C3"]
      ]
    ],
    [
      "a\nb",
      [lines, { op: "allMatches", re: "a?" }],
      [
        ["a", "a"],
        ["", ""],
        ["", ""],
        ["", ""]
      ]
    ],
    ["v1\nv\nv2", [lines, { op: "keyByPattern", re: "v(\\d)?" }, { op: "drop", n: 1 }], [["2", "v2"]]],
    ["GIT push\ngit PUSH", [lines, { op: "matches", re: "(?i:git) push" }], [["1", "GIT push"]]],
    ["GIT push\ngit PUSH", [lines, { op: "matches", re: "(?-i:git) push", i: true }], [["2", "git PUSH"]]],
    ['[{},{"agentType":"qa"}]', [json, { op: "agentType", is: "qa" }], [["1", { agentType: "qa" }]]]
  ])("%j through %j", (post, steps, expected) => {
    expect(pairs(run({ disciplines: [rule({ x: source("post", ...steps) })] }, inputOf(create("a", post))))).toEqual(
      expected
    )
  })

  const session = {
    userMessages: [{ text: "ok", timestampMs: now - 5 }, "junk", { text: "ok", timestampMs: now + 5 }],
    toolCalls: [{ name: "read" }, { name: "task", args: { subagent_type: "qa" }, succeeded: false }]
  }
  const overHistory = (steps, args?) =>
    run(
      { sessionDisciplines: [rule({ x: source("h", ...steps) }, undefined, { sources: { h: { transcript: true } } })] },
      { ...inputOf(create("a")), session },
      args
    )

  it("reads the session's calls and messages, but no message when unattended", () => {
    expect(pairs(overHistory([{ op: "toolUses", names: ["read"] }]))).toEqual([
      ["0", { index: 0, name: "read", args: {} }]
    ])
    expect(
      pairs(
        overHistory([
          { op: "toolUses", subagentType: "qa" },
          { op: "field", name: "succeeded" }
        ])
      )
    ).toEqual([["1", false]])
    const ages = [{ op: "userTexts", re: "ok" }, { op: "ageMs" }, { op: "field", name: "ageMs" }]
    expect(pairs(overHistory(ages))).toEqual([["0", 5]])
    expect(overHistory(ages, ["--unattended"]).rows).toEqual(["skipped d a no-observation"])
  })
})

describe("combinators and relations", () => {
  const keyed = [lines, { op: "keyByPattern", re: "^(.)" }]
  const sides = { a: source("post", ...keyed), b: source("pre", ...keyed), both: source("state", ...keyed) }
  const values = (x, relation?) =>
    detail(
      run({ disciplines: [rule({ ...sides, x }, relation)] }, inputOf(modify("f", "k2\nm1\nz1", "k1\nk2\nn1\nm2")))
    )
      .map(({ value }) => value)
      .join()

  it.each([
    [{ op: "union", of: ["b", "a"] }, "k2,m1,z1,k1,k2,n1,m2"],
    [{ op: "intersect", of: ["a", "b"] }, "k1,k2,m2"],
    [{ op: "onlyIn", of: "a", notIn: "b" }, "n1"],
    [{ op: "onlyIn", of: "a", notIn: "b", count: true }, "k1,n1"]
  ])("%j", (head, expected) => expect(values([head])).toBe(expected))

  it.each([
    [{ op: "subset", of: "a", in: "b" }, "k1,n1,m2"],
    [{ op: "equal", of: ["b", "a"] }, "m1,z1,k1,n1,m2"],
    [{ op: "implies", of: "b", requires: "a" }, "z1"],
    [{ op: "ordered", of: "a" }, "m2"],
    [{ op: "ordered", of: "x", strict: true }, "k"],
    [{ op: "unchanged", of: "both" }, "k1,m2"],
    [{ op: "nonEmpty", of: "a" }, ""]
  ])("%j", (relation, expected) => {
    expect(values(source("post", { op: "allMatches", re: "k" }), relation)).toBe(expected)
  })

  it("compares objects whatever their key order", () => {
    const extract = { x: source("post", json), y: source("pre", json) }
    const config = { disciplines: [rule(extract, { op: "equal", of: ["x", "y"] })] }
    const status = (post: string) => run(config, inputOf(modify("f", '{"a":1,"b":[1,2]}', post))).status
    expect(['{"b":[1,2],"a":1.0}', '{"a":"1","b":[1,2]}', '{"a":1,"b":[2,1]}'].map(status)).toEqual([0, 2, 2])
  })
})

describe("reports", () => {
  it("fills the message once, counts the others and adds the why", () => {
    const entry = rule({ x: source("state", lines) }, undefined, {
      relate: relate({ op: "unchanged", of: "x" }, "{before}>{value} {other}")
    })
    const { lines: printed } = run(
      { disciplines: [{ ...entry, why: " two\r\nlines " }] },
      inputOf(modify("./f", "a\nb", "$& {key}\nc"))
    )
    expect(printed).toEqual(["discipline 'd' broken on f: a>$& {key} {other} (+1) — why: two lines"])
  })

  it("records eight witnesses, each cut without splitting a character", () => {
    const long = `${"x".repeat(198)}😀`
    const result = run(
      { disciplines: [rule({ x: source("post", lines) })] },
      inputOf(create("f", `${long}\n`.repeat(9)))
    )
    expect(detail(result)).toHaveLength(8)
    expect(detail(result)[0]).toEqual({ key: "1", value: `"${"x".repeat(198)}`, truncated: 202 })
    expect(result.rows[0]).toContain('"total":9')
  })
})

describe("worlds and supply", () => {
  const bound = (supply, more = {}) => ({
    disciplines: [
      rule({ x: source("list", json) }, undefined, { sources: { list: { file: "./list" } }, supply, ...more })
    ]
  })

  it.each([
    [undefined, "blocked d a"],
    [{ list: "pass" }, "skipped d a supply-pass"],
    [{ list: "empty" }, "passed d a"]
  ])("an absent file under %j", (supply, row) => {
    for (const files of [{}, { list: "\0" }, { "list/inner": "" }]) {
      expect(run(bound(supply), inputOf(create("a")), [], files).rows).toEqual([row])
    }
  })

  it("blocks on invalid JSON at any level and under any policy", () => {
    expect(run(bound({ list: "pass" }), inputOf(create("a")), [], { list: "{" })).toMatchObject({
      status: 2,
      lines: ["discipline 'd' cannot judge a: list — the value is not valid JSON"]
    })
  })

  it("reads a bound file as the call leaves it, unless a diff shows only part of it", () => {
    const files = { list: "1" }
    expect(pairs(run(bound({}), inputOf(modify("list", "1", "2")), [], files))).toEqual([["0", 2]])
    expect(pairs(run(bound({}), newFileDiff("list", "2"), ["--diff"], files))).toEqual([["0", 2]])
    expect(pairs(run(bound({}), "--- list\n+++ list\n@@ -1 +1 @@\n-0\n+2\n", ["--diff"], files))).toEqual([["0", 1]])
  })

  it("scopes by include and exclude", () => {
    const scope = { source: "target.path", include: ["^src/"], exclude: ["TEST"], excludeIgnoreCase: true }
    const config = { disciplines: [rule({ x: source("post") }, undefined, { scope })] }
    expect(
      ["src/a", "src/a.test", "lib/a", "../src/a"].map((path) => run(config, inputOf(create(path))).status)
    ).toEqual([2, 0, 0, 0])
  })

  it("shows each file of a diff the whole change set, and skips such a rule for tool calls", () => {
    const stem = (re: string) => ({ op: "keyByPattern", re })
    const extract = {
      x: source("target.path", stem("(.*)\\.c$")),
      headers: source("changes", items, stem("(.*)\\.h$")),
      lone: [{ op: "onlyIn", of: "x", notIn: "headers" }]
    }
    const config = { disciplines: [rule(extract, { op: "empty", of: "lone" })] }
    const diff = ["a.c", "b.c", "a.h"].map((path) => newFileDiff(path)).join("")
    expect(run(config, diff, ["--diff"]).rows.map((row) => row.split(" ")[0])).toEqual(["passed", "advised", "passed"])
    expect(run(config, inputOf(create("b.c"), shell("date"))).rows).toEqual([
      "skipped d b.c no-observation",
      "passed covenant-check -"
    ])
  })

  it("lets a witness block open a block, but not an advisory", () => {
    const entry = forbid("text", "d")
    const witness = {
      extract: { mark: source("post", { op: "matches", re: "approved" }) },
      relate: relate({ op: "nonEmpty", of: "mark" })
    }
    const config = { disciplines: [{ ...entry, declare: { ...entry.declare, witness } }] }
    const event = (post: string, args?) => run(config, inputOf(create("a", post)), args).rows[0].split(" ")[0]
    expect([event("text"), event("text approved"), event("text approved", [])]).toEqual([
      "blocked",
      "witnessed",
      "advised"
    ])
  })
})
