import { describe, expect, it } from "vitest"
import { create, forbid, inputOf, modify } from "../../../support/calls.js"
import { project } from "../../../support/project.js"
import { relate, rule, run, runIn, source } from "../support.js"

const name = "polydeukes.config.yaml"
const reasonOf = (config, args: Array<string> = [], files = {}) => {
  const { status, lines, rows } = run(config, "", ["--diff", ...args], files)
  expect([status, rows]).toEqual([2, ["blocked covenant-check -"]])
  return lines.join("\n").replace("covenant check failed closed: ", "")
}

describe("a broken config names the file, the place and the cause", () => {
  it.each([
    ["a: [\nb", /line 2/],
    ["witness: 1\nwitness: 2", /unique at line 2/],
    ["protectedPaths: !custom [a]", /!custom at line 1/],
    ["{}\n---\n{}", /multiple documents at line 2/],
    ["adapters: &a { b: *a }", /\*a contains itself at line 1/],
    ["protectedPaths:\n  - *.env", /\*\.env needs quotes.* at line 2/],
    ["&k protectedPaths: [a]\n*k : []", /must be unique at line 2/],
    ["adapters: { 1: {}, '1': {} }", /'1' occurs twice/]
  ])("%j", (text, cause) => {
    expect(reasonOf(text)).toMatch(`failed to parse ${name}: `)
    expect(reasonOf(text)).toMatch(cause)
  })

  it.each([
    ["", "config must be a plain object"],
    ["z: 1\n1: 1", "unknown key 'z' in config"],
    ["<<: { protectedPaths: [a] }", "unknown key '<<' in config"],
    ["protectedPaths:", "protectedPaths must be an array of strings"],
    ["protectedPaths: [./]", "protectedPaths must not contain an empty string"],
    ["adapters: { a: [] }", "adapters.a must be an object"],
    ["memory: {}", "memory.include must be a non-empty array of non-empty strings"],
    ["telemetry: { logPath: ' ' }", "telemetry.logPath must be a non-empty string after trimming"],
    ["witness: { token: a, ttlMinutes: .inf }", "witness.ttlMinutes must be a finite number greater than 0"],
    ["disciplines: [{ id: baseline }]", "disciplines[0] ('baseline') id collides with a meta-covenant label"],
    ["sessionDisciplines: [{ id: a, draft: true }]", "sessionDisciplines[0] ('a') a draft belongs in disciplines"],
    [
      "disciplines: [{ id: a, why: b, draft: true }, { id: a }]",
      "disciplines[1] ('a') duplicates the id of an earlier entry"
    ],
    ["disciplines: [{ id: a, declare: {} }]\nwitness: 1", "witness must be an object"],
    [
      "disciplines: [{ id: a, declare: {} }, { id: b, declare: { z: 1 } }]",
      "2 problems\n  - a: mechanism must be a non-empty string\n  - b declare: unknown key 'z' in b declare"
    ]
  ])("%j", (text, message) => expect(reasonOf(text)).toBe(`invalid config in ${name}: ${message}`))

  const x = source("post")
  const stepping = (step) => ({ extract: { x: source("post", step) } })
  it.each([
    [{ sources: { pre: {} } }, "d sources.pre: shadows the world's own source"],
    [{ sources: { s: { file: "a/../b" } } }, "d sources.s: file carries a '..' segment: 'a/../b'"],
    [{ sources: { s: { sidecar: true } } }, "disciplines[0] ('d') reads channel: it belongs in sessionDisciplines"],
    [{ scope: { source: "actor" } }, "d scope: source 'actor' is not a string-valued source"],
    [{ scope: { source: "post", exclude: ["("] } }, "d scope: cannot compile the expression '('"],
    [{ supply: { state: "empty" } }, "d supply: 'empty' does not apply to the paired source"],
    [
      { extract: { x: [{ op: "lines" }] } },
      "d extract x: a pipeline begins with 'source' or one of union, onlyIn, intersect — found 'lines'"
    ],
    [{ extract: { x: [{ op: "union", of: ["x", "y"] }], y: x } }, "d extract x: takes part in a reference cycle"],
    [{ extract: { x: [{ op: "union", of: ["z", "y"] }], y: x, z: source("state") } }, "d extract x: combines 'z'"],
    [
      stepping({ op: "toString" }),
      "d extract x: 'toString' is not a registered extract step — the registry carries source, json, select, items, keyBy,"
    ],
    [stepping({ op: "lines", n: 1 }), "d extract x: 'lines' does not take the argument 'n'"],
    [stepping({ op: "keyByPattern", re: "(?i:a)" }), "d extract x: 'keyByPattern' needs at least one capture group"],
    [stepping({ op: "matches", re: "(?i:" }), "d extract x: 'matches' cannot compile the expression '(?i:'"],
    [
      stepping({ op: "filter", when: [{ field: "a", like: 1 }] }),
      "d extract x: each 'filter' predicate takes exactly one operator"
    ],
    [
      { relate: relate({ op: "unchanged", of: "x" }) },
      "d relate[0] 'r': 'unchanged' compares a before/after pair, and 'x' reads a single state"
    ],
    [
      { relate: relate({ op: "empty", of: "never" }) },
      "d relate[0] 'r': references 'never', which no extract in scope defines"
    ],
    [{ witness: { relate: relate({ op: "empty", of: "x" }) } }, "d witness relate[0]: duplicates the entry id 'r'"],
    [{ witness: { extract: { x } } }, "d witness: extract 'x' shadows the body extract of the same name"],
    [{ witness: undefined }, "d mechanism: 'scoped-valve' needs a witness block"],
    [{ mechanism: "naming" }, "d mechanism: 'naming' scopes on 'target.path'"],
    [
      { mechanism: "pairing" },
      "d mechanism: 'pairing' expects relations 'equal', 'subset' on axes 'world'; this declaration relates 'empty' on 'change'"
    ]
  ])("a declaration with %j", (more, message) => {
    expect(reasonOf({ disciplines: [rule({ x }, undefined, more)] })).toContain(`invalid config in ${name}: ${message}`)
  })

  it("with a layer", () => {
    const withLayer = (config, layer) => reasonOf(config, ["--config-layer", "l"], layer ? { l: layer } : {})
    const lists = { disciplines: [forbid("a", "d")] }
    expect(withLayer({}, undefined)).toMatch(/\/l: ENOENT/)
    expect(withLayer({ z: 1 }, { witness: {} })).toMatch(
      /^invalid config layer in \/.*\/l: unknown key 'witness' in config layer/
    )
    expect(withLayer("z: 1\n1: 1", lists)).toMatch(/unknown key 'z' in config$/)
    expect(withLayer(lists, lists)).toMatch(/ with layer \/.*\/l: disciplines\[1\] \('d'\) duplicates/)
  })
})

it("an alias stands for its anchor's value", () => {
  const config = "adapters: { a: { paths: &paths [vault] } }\nprotectedPaths: *paths"
  expect(run(config, inputOf(create("vault"))).rows).toEqual(["blocked self-mod vault"])
})

it("a lone CR ends a line of a config", () => {
  expect(run("protectedPaths:\n  - a # note\r  - vault\r", inputOf(create("vault"))).rows).toEqual([
    "blocked self-mod vault"
  ])
})

it("a comment in a JSON config is refused, not joined to the next path", () => {
  const judged = (list: string) =>
    runIn(project({ "polydeukes.config.json": `{"protectedPaths": [\n${list}]}` }), inputOf(create("vault")))
  for (const list of ['// keys, and so on\n"vault"', '/* keys */ "vault"', '"a", // keys\n"vault"']) {
    expect(judged(list).lines[0]).toContain("polydeukes.config.json: JSON allows no comment at line 2")
  }
  expect(judged('"//vault"').rows).toEqual(["blocked self-mod //vault"])
})

describe("repair", () => {
  const broken = "witness: 1"
  const mend = modify(name, broken, "{}")

  it("takes only one exact edit of the config", () => {
    const attempts = [
      [mend],
      [mend, mend],
      [modify(name, "other", "{}")],
      [create(name, "{}")],
      [modify("other", broken, "{}")]
    ]
    expect(attempts.map((calls) => run(broken, inputOf(...calls)).status)).toEqual([0, 2, 2, 2, 2])
    expect(run(broken, inputOf(mend)).rows).toEqual([`advised covenant-check ${name}`])
  })

  it("with a layer needs a result that loads with it, and a config that is itself at fault", () => {
    const lists = JSON.stringify({ disciplines: [forbid("a")] })
    const repair = (pre: string, post: string) =>
      run(pre, inputOf(modify(name, pre, post)), ["--config-layer", "l"], { l: lists })
    expect(repair(broken, "{}").status).toBe(0)
    expect(repair(broken, lists).lines[0]).toContain("(this call's result does not load with layer ")
    expect(repair(lists, "{}")).toMatchObject({ status: 2, lines: [expect.not.stringContaining("fix ")] })
  })
})
