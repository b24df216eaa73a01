// A call that passes at once meets no other check, so every doubt must send it to the full hook.
import { dirname } from "node:path"
import { afterEach, expect, it, vi } from "vitest"
import { passesAtOnce } from "../../../../src/internal/hosts/hooks/atOnce.js"
import { claude } from "../../../../src/internal/hosts/hooks/claude/host.js"
import { findOnPath } from "../../../../src/internal/pdks/executables.js"
import * as Rules from "../../../../src/Rules.js"
import { stub } from "../../../support/calls.js"
import { commitAll, git, linked, project, rows, write } from "../../../support/project.js"
import { readFirst } from "../../../support/replay.js"

afterEach(() => void vi.unstubAllEnvs())

const under = (...rules) => project({ "polydeukes.config.json": Rules.toConfig(rules), ".env": "A=b", "sub/a": "" })

const passes = (root: string, tool_name: string, tool_input: object, fields = {}) => {
  const call = { hook_event_name: "PreToolUse", session_id: "s", tool_use_id: "1", cwd: root, tool_name, tool_input }
  return passesAtOnce(claude, { ...call, ...fields }, root)
}

const runs = (root: string, command: string, fields = {}) => passes(root, "Bash", { command }, fields)

it("passes a harmless tool, a read of an ordinary file, and a command that only reads", () => {
  const root = under(Rules.secret([".env"]))
  expect([passes(root, "Glob", {}), passes(root, "Read", { file_path: "sub/a" })]).toEqual([true, true])
  expect([runs(root, "ls sub"), runs(root, "cat polydeukes.config.json")]).toEqual([true, true])
})

it("leaves every other tool and event", () => {
  const root = under()
  expect(passes(root, "Write", { file_path: "a", content: "" })).toBe(false)
  expect(passes(root, "mcp__files__save", { command: "ls" })).toBe(false)
  expect(runs(root, "ls PreToolUse", { hook_event_name: "PostToolUse" })).toBe(false)
})

it("leaves the read of a secret file, under any name and under a broken config", () => {
  const root = linked(under(Rules.secret([".env"])), { alias: ".env" })
  expect([".env", "alias"].map((file_path) => passes(root, "Read", { file_path }))).toEqual([false, false])
  expect(passes(root, "Grep", { path: "../.env" }, { cwd: `${root}/sub` })).toBe(false)
  expect(passes(project({ "polydeukes.config.yaml": "adapters: [" }), "Read", { file_path: ".env" })).toBe(false)
})

it.each(["touch a", "ls > a", "ls $(touch a)", "ls; ./script"])("leaves `%s`, which may write", (command) => {
  expect(runs(under(), command)).toBe(false)
})

it.each([
  ["diff.external", "tool"],
  ["diff.x.textconv", "tool"],
  ["core.fsmonitor", "tool"],
  ["filter.x.clean", "tool"],
  ["include.path", "more"]
])("leaves git where %s may run a program", (key, value) => {
  vi.stubEnv("HOME", project())
  const root = commitAll(under())
  expect(runs(root, "git diff")).toBe(true)
  git(root, "config", key, value)
  expect(runs(root, "git diff")).toBe(false)
})

const converting = '[diff "x"]\n  textconv = tool\n'

it.each([
  ["a file that the user's includes", { ".gitconfig": "[include]\n  path = ~/a/one # mine\n" }, {}],
  ["a file included on a condition", { ".gitconfig": '[includeIf "gitdir:/"]\n  path = "a/two"\n' }, {}],
  ["the system's file", {}, { GIT_CONFIG_SYSTEM: "HOME/a/two" }],
  ["the file beside git", { "etc/gitconfig": converting }, { GIT_CONFIG_SYSTEM: undefined, PATH: "HOME/bin" }],
  ["a folder of hooks", { ".gitconfig": "[core]\n  hooksPath = ~/a\n" }, {}],
  ["GIT_EXTERNAL_DIFF", {}, { GIT_EXTERNAL_DIFF: "tool" }],
  ["GIT_CONFIG_KEY_0", {}, { GIT_CONFIG_KEY_0: "diff.external", GIT_CONFIG_VALUE_0: "tool" }],
  ["GIT_CONFIG_PARAMETERS", {}, { GIT_CONFIG_PARAMETERS: "'diff.external'='tool'" }]
])("leaves git where %s names a program", (_, files, variables: Record<string, string | undefined>) => {
  const home = project({
    ".gitconfig": "[include]\n  path = .gitconfig\n  path = absent\n  path = a\n",
    "a/one": "[include]\n  path = two\n",
    "a/two": converting,
    "a/post-index-change": ""
  })
  linked(home, { "bin/git": findOnPath("git") })
  const root = commitAll(under())
  vi.stubEnv("HOME", home)
  vi.stubEnv("GIT_CONFIG_GLOBAL", undefined)
  expect(runs(root, "git diff")).toBe(true)
  write(home, files)
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value?.replace("HOME", home))
  expect(runs(root, "git diff")).toBe(false)
})

it("leaves git in a bare repository, whose settings are not read", () => {
  vi.stubEnv("HOME", project())
  const root = commitAll(under())
  git(root, "clone", "--quiet", "--bare", ".", "bare")
  expect(["sub", "bare"].map((folder) => runs(root, `git -C ${folder} log -p`))).toEqual([true, false])
})

it.each([{}, { advise: true }])("leaves a command that breaks a rule with %j, and counts none of it", (options) => {
  const root = under(Rules.forbidCommand("ls -R", options))
  expect([runs(root, "ls -R"), rows(root)]).toEqual([false, []])
  expect([runs(root, "ls"), rows(root).length > 0]).toEqual([true, true])
})

it("leaves a command that a rule forbids to this subagent", () => {
  const declare = {
    mechanism: "actor-scope",
    scope: { source: "command" },
    extract: {
      testers: [
        { op: "source", of: "actor" },
        { op: "agentType", is: "tester" }
      ]
    },
    relate: [{ id: "none", relation: { op: "empty", of: "testers" }, message: "a tester runs no command" }]
  }
  const root = under({ id: "no-testers", enforce: "block", declare })
  expect(["writer", "tester"].map((agent_type) => runs(root, "ls", { agent_type }))).toEqual([true, false])
})

it("leaves a command in a subfolder", () => {
  const root = under()
  expect(runs(root, "ls", { cwd: `${root}/sub` })).toBe(false)
})

it("leaves a command that pdks would judge", () => {
  vi.stubEnv("PATH", dirname(stub("exit 2")))
  expect(runs(under(), "ls")).toBe(false)
})

it("leaves a command if the config is broken, or a rule reads the conversation", () => {
  const neverRead = { ...readFirst, declare: { ...readFirst.declare, scope: { source: "command", include: ["^rm"] } } }
  const roots = [project({ "polydeukes.config.yaml": "[" }), under(neverRead)]
  expect(roots.map((root) => runs(root, "ls"))).toEqual([false, false])
})

it("leaves a command that names a guarded path in another letter case", () => {
  const root = project({ "polydeukes.config.json": { protectedPaths: ["vault"] }, "vault/key": "" })
  expect([runs(root, "ls other"), runs(root, "ls VAULT")]).toEqual([true, false])
})
