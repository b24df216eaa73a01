import { describe, expect, it } from "vitest"
import { readFindings } from "../../../../src/internal/pdks/findings.js"
import { create, forbid, inputOf, modify, newFileDiff, shell } from "../../../support/calls.js"
import { project } from "../../../support/project.js"
import { check, checkIn, rule, source } from "../support.js"

const [lines, json] = [{ op: "lines" }, { op: "json" }]
const all = (re: string) => ({ op: "allMatches", re })
const byPattern = (re: string) => ({ op: "keyByPattern", re })
const linesOf = (discipline, call, files = {}) =>
  check({ disciplines: [discipline] }, { input: inputOf(call) }, files).findings.map(({ line }) => line)

it("lists every offender, blocking ones first, with a root-relative path", () => {
  const advice = { ...forbid("b", "advice"), enforce: "advise" }
  const root = project({ "polydeukes.config.yaml": { disciplines: [advice, { ...forbid("a"), why: "because" }] } })
  expect(checkIn(root, { input: inputOf(create(`${root}/x/../f`, "a1\r\n\r\nb\r\n  a2")) }).findings).toStrictEqual([
    { rule: "forbidden", level: "block", message: "found a1", path: "f", line: 1, why: "because" },
    { rule: "forbidden", level: "block", message: "found a2", path: "f", line: 4, why: "because" },
    { rule: "advice", level: "advise", message: "found b", path: "f", line: 3 }
  ])
})

it("keeps room for a blocking finding after a thousand that advise", () => {
  const disciplines = [{ ...forbid("b", "advice"), enforce: "advise" }, forbid("a")]
  const { findings } = check({ disciplines }, { input: inputOf(create("f", `${"b\n".repeat(1500)}a`)) })
  expect([findings.length, findings[0].line, findings[1].level]).toEqual([1000, 1501, "advise"])
})

describe("the line", () => {
  const text = '{\n  "a": {\n    "b": 1,\n    "c": ["x\\"",\n "y"]\n  }\n}'
  it.each([
    [[all("[xy]")], [4, 5]],
    [[all('\\n\\s*"b"')], [3]],
    [[{ op: "matches", re: "y" }], [5]],
    [[byPattern("(b)")], [3]],
    [[{ op: "matches", re: "y" }, lines, { op: "first" }], [1]],
    [[all("\\[[^]*\\]"), lines, all("y")], [5]],
    [
      [json, { op: "flattenKeys" }],
      [3, 4]
    ],
    [
      [json, { op: "select", path: "a.c" }, all(".+")],
      [4, 5]
    ],
    [[], [undefined]]
  ])("follows %j", (steps, expected) => {
    expect(linesOf(rule({ x: source("post", ...steps) }), create("f", text))).toEqual(expected)
  })

  const extract = {
    now: source("post", lines),
    old: source("pre", lines),
    other: source("other", lines),
    self: source("self", lines),
    both: [{ op: "union", of: ["other", "now"] }],
    pair: source("state", lines)
  }
  it.each([
    [{ op: "subset", of: "now", in: "old" }, [2]],
    [{ op: "equal", of: ["old", "now"] }, [undefined, 2]],
    [{ op: "implies", of: "now", requires: "other" }, [2, 3]],
    [{ op: "ordered", of: "self" }, [3]],
    [{ op: "unchanged", of: "pair" }, [2]],
    [{ op: "empty", of: "both" }, [undefined, 1, 2, 3]]
  ])("is that of the new text only, under %j", (relation, expected) => {
    const sources = { other: { file: "other" }, self: { file: "f" } }
    expect(linesOf(rule(extract, relation, { sources }), modify("f", "a\nb\nc", "a\nz\nc"), { other: "o" })).toEqual(
      expected
    )
  })

  describe.each([[[all("any")]], [[lines, byPattern("(any)")]]])("under an added-only rule on %j", (steps) => {
    const added = rule({
      now: source("post", ...steps),
      old: source("pre", ...steps),
      x: [{ op: "onlyIn", of: "now", notIn: "old", count: true }]
    })
    it.each([
      ["a\nany\nb", "any\na\nany\nb", [1]],
      ["a\nany\nb", "a\nany\nb\nany", [4]],
      ["1\na\nany\nb\nany\nc\n2", "3\na\nany\nb\nq\nany\nr\nb2\nany\nc\n4", [6]],
      ["let total: any = 1", "const other: any\nlet total: any = 2", [1]],
      ["f(any)\nx\ny", "g(any)\nx\ny\n  f(any)", [1]]
    ])("is the new occurrence when %j becomes %j", (pre, post, expected) => {
      expect(linesOf(added, modify("f", pre, post))).toEqual(expected)
    })
  })
})

it("counts lines through a diff's hunks", () => {
  const diff = "--- a/f\n+++ b/f\n@@ -3,2 +3,3 @@\n a\n+\n+a\n-b\n@@ -40 +41,2 @@\n c\n+a\n"
  expect(check({ disciplines: [forbid("a")] }, { diff }).findings.map(({ line }) => line)).toEqual([5, 42])
})

it.each([
  ["0\na\nb", [2, 3]],
  ["0\nb", [undefined]]
])("gives lines in a diff's own bound file only if it holds the new text: %j", (onDisk, expected) => {
  const own = rule({ x: source("self", all("[ab]")) }, undefined, { sources: { self: { file: "f" } } })
  const diff = "--- a/f\n+++ b/f\n@@ -1,0 +2 @@\n+a\n"
  expect(check({ disciplines: [own] }, { diff }, { f: onDisk }).findings.map(({ line }) => line)).toEqual(expected)
})

it("reads a long text in batches as it reads a short one", () => {
  const x = source("post", lines, { op: "matches", re: "^b" }, { op: "drop", n: 1 })
  expect(linesOf(rule({ x }), create("f", `b\n${"aaaaaaaaa\n".repeat(30_000)}b\n\nb`))).toEqual([30_002, 30_004])
})

it("a diff's rules read the versions of bound files that come with it", () => {
  const bound = rule({ x: source("list", lines) }, undefined, { sources: { list: { file: "list" } } })
  const messages = (files) =>
    check({ disciplines: [bound] }, { diff: newFileDiff("a"), files }, { list: "disk" }).findings.map((f) => f.message)
  expect([undefined, { list: "staged" }, { list: null }].map(messages)).toEqual([
    ["1=disk"],
    ["1=staged"],
    ["cannot judge: list — the world carries no source named 'list'"]
  ])
})

describe("protected paths", () => {
  const config = { protectedPaths: ["vault", "keys"] }
  const session = { userMessages: [], toolCalls: [], evidencePath: "/logs/t.jsonl" }

  it.each([create("vault/a"), shell("echo > keys"), shell("cat /logs/t.jsonl"), { name: "sh" }])(
    "give the finding that is read from pdks for %j",
    (call) => {
      const { findings, reason } = check(config, { input: { ...inputOf(call), session } })
      expect(findings).toHaveLength(1)
      expect(findings).toStrictEqual(readFindings(reason, true, "block"))
    }
  )

  it("are each listed once for a command, which still has one message", () => {
    const { findings, reason } = check(config, { input: inputOf(shell("cp keys/a keys/b; rm vault")) })
    expect(findings.map(({ rule, path }) => `${rule} ${path}`)).toEqual(["shell-mod keys", "shell-mod vault"])
    expect(reason).toBe("cp mentions protected path keys without read-only proof\n")
  })
})

it("advises a transaction only for a shell write that a blocking rule would have read", () => {
  const scoped = forbid("a")
  Object.assign(scoped.declare, { scope: { source: "target.path", include: ["^src/"] } })
  const judged = (command: string) =>
    check(
      { disciplines: [scoped, { ...forbid("a", "advice"), enforce: "advise" }] },
      { input: inputOf(shell(command)) }
    )
  expect(judged("echo a > src/a")).toEqual({
    _tag: "Upheld",
    advisories: "",
    findings: [
      {
        rule: "forbidden",
        level: "advise",
        path: "src/a",
        message: expect.stringContaining("transaction"),
        cannotJudge: true
      }
    ]
  })
  expect(["ls src/*", "echo > out.log", "bash x > /dev/null"].flatMap((each) => judged(each).findings)).toEqual([])
})
