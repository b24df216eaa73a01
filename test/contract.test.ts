// One suite for every engine. Set PDKS_EXECUTABLE to run it against a real pdks too.
import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { join, relative } from "node:path"
import * as Embedded from "../src/Embedded.js"
import { memorySearch } from "../src/index.js"
import * as NodePdks from "../src/NodePdks.js"
import { bin, create, forbid, inputOf, judge, judgeDiff, modify, newFileDiff, shell } from "./support/calls.js"
import { project, rows, vaultProject, write } from "./support/project.js"

const real = process.env.PDKS_EXECUTABLE
const engines = {
  Embedded: Embedded.layer,
  "NodePdks with pdks-embedded": NodePdks.layerWith({ executable: bin("pdks-embedded") }),
  ...(real && { "NodePdks with PDKS_EXECUTABLE": NodePdks.layerWith({ executable: real }) })
}

const configured = (config, files = {}) => project({ "polydeukes.config.json": config, ...files })
const blocked = (part: string) => ({ _tag: "Blocked", reason: expect.stringContaining(part) })
const silentlyUpheld = { _tag: "Upheld", advisories: "" }

describe.each(Object.entries(engines))("%s", (_, layer) => {
  const test = (name: string, body) => it.live(name, () => Effect.gen(body).pipe(Effect.provide(layer)))

  test("upholds a free write, blocks a protected one, and records both", function* () {
    const root = vaultProject()
    expect(yield* judge(root, inputOf(create("src/é b.ts")))).toEqual(silentlyUpheld)
    expect(yield* judge(root, inputOf(create("vault/clé")))).toEqual({
      _tag: "Blocked",
      reason: "write would modify protected path vault/clé\n"
    })
    expect(rows(root)).toEqual([
      ["passed", "covenant-check", "src/é b.ts"],
      ["blocked", "self-mod", "vault"]
    ])
  })

  test("only advises under advise", function* () {
    expect(yield* judge(vaultProject(), inputOf(shell("rm -r vault")), { enforce: "advise" })).toEqual({
      _tag: "Upheld",
      advisories:
        "rm mentions protected path vault without read-only proof\ncovenant advisory: 1 verdict(s) recorded as advised, not blocked\n"
    })
  })

  test("judges a diff, as text or bytes, and upholds an empty one", function* () {
    const root = configured({ disciplines: [forbid("debugger")] })
    expect(yield* judgeDiff(root, newFileDiff("a.js", "debugger"))).toEqual(blocked("broken on a.js: found debugger"))
    expect(yield* judgeDiff(root, Buffer.from(newFileDiff("a.js")))).toEqual(silentlyUpheld)
    expect(yield* judgeDiff(root, "")).toEqual(silentlyUpheld)
    expect(yield* judgeDiff(root, "just words")).toMatchObject({ _tag: "Unjudged", kind: "Status" })
  })

  test("reads a 5 MiB diff to its last file", function* () {
    const diff = newFileDiff("free", "x".repeat(5 * 2 ** 20)) + newFileDiff("vault/last")
    expect(yield* judgeDiff(vaultProject(), diff)).toEqual(blocked("vault/last"))
  })

  test("leaves one row under a relative root whose config is invalid", function* () {
    const root = configured({ protectedPaths: "vault" })
    expect(yield* judge(relative(".", root), inputOf(create("a")))).toEqual(
      blocked("invalid config in polydeukes.config.json")
    )
    expect(rows(root)).toEqual([["blocked", "covenant-check", "-"]])
  })

  test("blocks with no config, and blames a missing root", function* () {
    const root = project()
    expect(yield* judge(root, inputOf())).toEqual(blocked(`no Polydeukes config found in ${root}`))
    expect(yield* judge(join(root, "gone"), inputOf())).toMatchObject({
      kind: "Spawn",
      reason: expect.stringContaining("gone")
    })
  })

  test("lets through only the edit that repairs the config", function* () {
    const root = project({ "polydeukes.config.yaml": "[" })
    expect(yield* judge(root, inputOf(modify("polydeukes.config.yaml", "[", "{")))).toEqual(
      blocked("in one Edit or Write")
    )
    expect(yield* judge(root, inputOf(modify("polydeukes.config.yaml", "[", "{}")))).toMatchObject({ _tag: "Upheld" })
  })

  test("takes a layer and a log relative to the root", function* () {
    const root = configured({}, { "extra rules.json": { disciplines: [forbid("text")] } })
    const options = { configLayer: "extra rules.json", telemetryPath: "logs/a.log" }
    expect(yield* judge(root, inputOf(create("a")), options)).toEqual(blocked("'forbidden'"))
    expect([rows(root, "logs/a.log").length, rows(root).length]).toEqual([1, 0])
  })

  test("is unattended: a witness token opens nothing", function* () {
    const root = configured({ protectedPaths: ["vault"], witness: { token: "open", ttlMinutes: 5 } })
    const session = { userMessages: [{ text: "open", timestampMs: Date.now() - 1000 }], toolCalls: [] }
    expect(yield* judge(root, { ...inputOf(create("vault/a")), session })).toEqual(blocked("vault/a"))
  })

  test("sees an edit to the config on the very next call", function* () {
    const root = project()
    for (const [entry, _tag] of [
      ["aaa", "Blocked"],
      ["bbb", "Upheld"],
      ["aaa", "Blocked"]
    ]) {
      write(root, { "polydeukes.config.yaml": { protectedPaths: [entry] } })
      expect(yield* judge(root, inputOf(create("aaa")))).toMatchObject({ _tag })
    }
    write(root, { "polydeukes.config.yml": {} })
    expect(yield* judge(root, inputOf(create("free")))).toEqual(blocked("ambiguous"))
  })

  test("ends a rule that backtracks for ever at the deadline, and works afterwards", function* () {
    const root = configured({ disciplines: [forbid("^(a+)+\\1$")] })
    expect(yield* judge(root, inputOf(create("a", `${"a".repeat(80)}!`)), { timeout: 500 })).toMatchObject({
      kind: "Timeout"
    })
    expect(yield* judge(root, inputOf(create("a", "aa")), { timeout: "1 minute" })).toEqual(blocked("found aa"))
    expect(yield* judge(root, inputOf(), { timeout: 0 })).toMatchObject({ kind: "Timeout" })
  })

  test("searches: Found, Empty, and Unavailable without a memory block", function* () {
    const notes = { "docs/git.md": "# Git\n\n## Pushing\n\nNever use --force.\n\n## Pulling\n\nNever merge.\n" }
    const root = configured({ memory: { include: ["docs/*.md"] } }, notes)
    expect(yield* memorySearch({ root, query: "--force" })).toMatchObject({
      hits: [{ id: "docs/git#pushing", docTitle: "Git", sectionTitle: "Pushing", matchPath: "and" }]
    })
    expect((yield* memorySearch({ root, query: "never", limit: 1 })).hits).toHaveLength(1)
    expect((yield* memorySearch({ root, query: "zebra" }))._tag).toBe("Empty")
    expect(yield* Effect.flip(memorySearch({ root: configured({}, notes), query: "never" }))).toMatchObject({
      kind: "Status",
      reason: expect.stringContaining("memory.include is not declared")
    })
  })
})
