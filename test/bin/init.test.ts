import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { project, write } from "../support/project.js"
import { runCli } from "./runCli.js"

it("the starter guards hooks and workflows, and refuses no look at them", async () => {
  const root = project()
  expect(await runCli(root, "init")).toEqual([0, expect.stringContaining("Wrote polydeukes.config.yaml")])
  const tests = [
    { command: "ls .github", expect: "upheld" },
    { command: "grep -r --exclude-dir=.git x .", expect: "upheld" },
    { command: "git push -f", expect: "blocked", rule: "irreversible" },
    ...[".env", "a/.env.local", "a/id_rsa", "a/tls.key"].map((read) => ({ read, expect: "blocked", rule: "secret" })),
    ...[".env.example", "a/.env.local.sample", "a/id_rsa.pub"].map((read) => ({ read, expect: "upheld" })),
    { write: ".github/CODEOWNERS", expect: "upheld" },
    { write: ".git/hooks/pre-commit", expect: "blocked" },
    { edit: { path: ".github/workflows/ci.yml", before: "a", after: "b" }, expect: "blocked" },
    { changes: [{ write: { path: "a", text: "<<<<<<< HEAD\n" } }], expect: "advised" }
  ]
  write(root, { "polydeukes.tests.yaml": { version: 1, tests } })
  expect(await runCli(root, "test")).toEqual([0, expect.stringMatching(/14 passed, 0 failed$/)])
  expect(await runCli(root, "doctor")).toEqual([0, expect.not.stringContaining("problem")])
})

it.each([
  ["docs/a.md", "other.md"],
  ["a.md", "node_modules/b/c.md"]
])("the starter's memory has %s and not %s", async (included, other) => {
  const root = project({ [included]: "kiwi", [other]: "kiwi" })
  await runCli(root, "init")
  expect(JSON.parse((await runCli(root, "search", "kiwi", "--json"))[1]).hits).toMatchObject([{ path: included }])
})

it("overwrites nothing, and adds no second config", async () => {
  const root = project({ "polydeukes.config.json": "{}" })
  expect(await runCli(root, "init")).toEqual([3, expect.stringContaining("already exists")])
  expect(readdirSync(root).map((name) => readFileSync(join(root, name), "utf8"))).toEqual(["{}"])
})
