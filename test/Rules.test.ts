import { Effect } from "effect"
import { chmodSync, renameSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import * as Embedded from "../src/Embedded.js"
import { checkChangeSet, checkCovenant, verdict } from "../src/index.js"
import * as Rules from "../src/Rules.js"
import { create, inputOf, modify, newFileDiff, shell } from "./support/calls.js"
import { commitAll, git, project, write } from "./support/project.js"

const projectWith = (rules: Array<Rules.Rule>, files = {}) =>
  project({ "polydeukes.config.json": Rules.toConfig(rules), ...files })

const layer = Embedded.layerWith({ dryRun: true })

const judge = (repoRoot: string, input) => verdict(checkCovenant({ repoRoot, input }))
const judgeDiff = (repoRoot: string, diff: string) => verdict(checkChangeSet({ repoRoot, diff }))

/** The ids of the rules that a check breaks. */
const broken = async (check: ReturnType<typeof judge>) => {
  const answer = await Effect.runPromise(Effect.provide(check, layer))
  if (answer._tag === "Unjudged") throw answer
  expect(answer._tag === "Blocked" ? answer.reason : "").not.toMatch(/cannot judge|failed closed/)
  return answer.findings.map(({ rule }) => rule)
}

const remove = (path: string, pre?: string) => ({ name: "write", fileChange: { kind: "delete", path, pre } })

describe("the rules about paths", () => {
  const rules = [
    Rules.readOnly("db", { id: "ro" }),
    Rules.appendOnly("db", { id: "ao" }),
    Rules.noDelete("db", { id: "nd" })
  ]
  const root = projectWith(rules)

  it.each([
    ["a new file", create("db/a"), ["ro"]],
    ["a new empty file", create("db/a", ""), ["ro"]],
    ["an absolute path", create(join(root, "x/../db/a")), ["ro"]],
    ["an edit", modify("db/a", "1", "2"), ["ro", "ao"]],
    ["filling an empty file", modify("db/a", "", "2"), ["ro", "ao"]],
    ["emptying a file", modify("db/a", "1", ""), ["ro", "ao"]],
    ["a deletion", remove("db/a", "1"), ["ro", "ao", "nd"]],
    ["a deletion with no text", remove("db/a"), ["ro", "ao", "nd"]],
    ["another folder", remove("dbs/a"), []],
    ["naming the folder", shell("cat db/a"), []]
  ])("judge a tool call: %s", async (_, call, ids) => {
    expect(await broken(judge(root, inputOf(call)))).toEqual(ids)
  })

  it.each([
    ["a new empty file", (root) => write(root, { "db/new": "" }), ["ro"]],
    ["an added line", (root) => write(root, { "db/a": "1\n2\n" }), ["ro", "ao"]],
    ["a new mode", (root) => chmodSync(join(root, "db/a"), 0o755), ["ro", "ao"]],
    ["deleting an empty file", (root) => rmSync(join(root, "db/empty")), ["ro", "ao", "nd"]],
    ["a move out", (root) => renameSync(join(root, "db/a"), join(root, "a")), ["ro", "ao", "nd"]]
  ])("judge git's diff: %s", async (_, change, ids) => {
    const root = commitAll(projectWith(rules, { "db/a": "1\n", "db/empty": "" }))
    change(root)
    git(root, "add", "--all")
    expect(await broken(judgeDiff(root, git(root, "diff", "--cached", "--find-renames")))).toEqual(ids)
  })
})

describe("forbidText", () => {
  it.each([
    ["TODO", "TODO\n", "x\nTODO\n", false],
    ["TODO", "a TODO\nb\n", "b\nc TODO\n", false],
    ["TODO", "TODO\n", "TODO TODO\n", true],
    ["TODO", "TODO\n", "TODO\nTODO\n", true],
    [/key-\d+/, "key-1\n", "key-2\n", true],
    [/(it)\.only|fit/, "a\n", "fit\n", true],
    [/(['"])x\1/, "a\n", "'x'\n", true],
    [/(['"])x\1/, "a\n", `'x"\n`, false],
    [/todo/i, "a\n", "ToDo\n", true],
    ["^debugger$", "a\n", "a\r\ndebugger\r\nb\r\n", true],
    ["^debugger", "a\n", "\ufeffdebugger\n", true],
    [" +$", "a\n", "a \nb\n", true],
    [String.raw`\s+$`, "a\n", "a\r\n\r\nb\r\n", false],
    [String.raw`a\s+b`, "x\n", "a\nx\nb\n", false],
    ["a[^x]b", "x\n", "a\nb\n", false],
    [/a.b/s, "x\n", "a\nb\n", false],
    ["--force", "a\n", "--force\n", true]
  ])("%s from %j to %j, in a call and in a diff", async (pattern, pre, post, breaks) => {
    const root = commitAll(projectWith([Rules.forbidText({ in: "src", pattern, id: "text" })], { "src/a": pre }))
    write(root, { "src/a": post })
    const checks = [judge(root, inputOf(modify("src/a", pre, post))), judgeDiff(root, git(root, "diff"))]
    expect(await Promise.all(checks.map(broken))).toEqual(breaks ? [["text"], ["text"]] : [[], []])
  })

  it("points at the line of each new match", async () => {
    const root = projectWith([Rules.forbidText({ in: "src", pattern: /TODO\(\w\)/ })])
    const call = modify("src/a", "TODO(a)\n", "TODO(a)\n\n  TODO(b)\r\nx TODO(c)\n")
    expect(await Effect.runPromise(Effect.provide(judge(root, inputOf(call)), layer))).toMatchObject({
      findings: [
        { line: 3, message: "adds forbidden text: TODO(b)" },
        { line: 4, message: "adds forbidden text: TODO(c)" }
      ]
    })
  })

  it("judges new files in its scope, and lets a file go", async () => {
    const root = projectWith([Rules.forbidText({ in: "src", pattern: "TODO" })])
    const calls = [create("src/a", "TODO"), create("b", "TODO"), remove("src/c", "TODO"), remove("src/d")]
    expect(await broken(judge(root, inputOf(...calls)))).toEqual(["forbid-text-todo"])
  })
})

it.each([
  ["push .*--force", "cd a && git push origin --force", true],
  ["push .*--force", "git push\nrm --force a", false],
  ["push .*--force", "git push \\\n  origin \\\n  --force", true],
  [/push .*--force/s, "git push \\\n  --force", true],
  ["git push --force", "git push \\\n  --force", true],
  ["git push --force", "git  push --force", true],
  ["git push --force", "git push\n --force", false],
  [String.raw`push\s+(-f|--force)`, "git push \\\n\t-f", true],
  ["push (-f|--force)", "git push \\\n  -f", true],
  ["push (?!origin)", "git push origin", false],
  ["^rm ", "cd a\nrm b", true],
  ["^rm ", "git rm b", false],
  ["(npm) publish|yarn publish", "yarn publish", true],
  [String.raw`curl[^|]*\|\s*sh$`, "curl x \\\n | sh", true]
])("forbidCommand %s on %j", async (pattern, command, breaks) => {
  const root = projectWith([Rules.forbidCommand(pattern, { id: "command" })])
  expect(await broken(judge(root, inputOf(shell(command), create("a", command))))).toEqual(breaks ? ["command"] : [])
})

it("requires holds a change set to its rule, and no single call", async () => {
  const root = projectWith([Rules.requires({ when: "src", oneOf: ["CHANGELOG.md", ".changeset/*.md"], id: "log" })])
  const touching = (...paths: Array<string>) => broken(judgeDiff(root, paths.map((path) => newFileDiff(path)).join("")))
  expect(await touching("src/a")).toEqual(["log"])
  expect(await touching("src/a", "vendor/CHANGELOG.md")).toEqual(["log"])
  expect(await touching("src/a", ".changeset/b.md")).toEqual([])
  expect(await touching("docs/a")).toEqual([])
  expect(await broken(judge(root, inputOf(create("src/a"))))).toEqual([])
})

it("an advisory rule lets the change through, with its reason", async () => {
  const root = projectWith([Rules.readOnly("a", { advise: true, why: "it is generated" })])
  expect(await Effect.runPromise(Effect.provide(judge(root, inputOf(create("a"))), layer))).toMatchObject({
    _tag: "Upheld",
    advisories: expect.stringContaining("why: it is generated")
  })
})

it.each([
  [() => Rules.readOnly([]), "at least one glob"],
  [() => Rules.readOnly("a", "b" as never), "options: Expected an object"],
  [() => Rules.readOnly("a", { advize: true } as never), "did you mean advise?"],
  [() => Rules.readOnly("a", { enforce: "advise" } as never), "advise: true"],
  [() => Rules.readOnly("a", { id: "baseline" }), "collides"],
  [() => Rules.forbidText({ pattern: "a" } as never), "options.in"],
  [() => Rules.forbidText({ in: "a", pattern: /a\nb/ }), "one line at a time"],
  [() => Rules.forbidCommand("log("), "not a valid JavaScript regular expression"],
  [() => Rules.forbidCommand("a|"), "empty text"],
  [() => Rules.forbidCommand("[[:space:]]"), "[:class:]"],
  [() => Rules.forbidCommand(String.raw`[\p{L}]`), "list the characters"],
  [() => Rules.forbidCommand(String.raw`\Asudo`), String.raw`do not support \A`],
  [() => Rules.forbidCommand(String.raw`rm[\h]`), String.raw`do not support \h`],
  [() => Rules.forbidCommand(String.raw`\x{41}`), String.raw`do not support \x{`],
  [() => Rules.forbidCommand(String.raw`\<sudo\>`), "edge of a word"],
  [() => Rules.forbidCommand(/a/y), "flags"],
  [() => Rules.toConfig([Rules.noDelete("a"), Rules.noDelete("a")]), "duplicates the id"]
])("mistake %# is a TypeError that names its cause", (build, cause) => {
  expect(build).toThrow(TypeError)
  expect(build).toThrow(cause)
})
