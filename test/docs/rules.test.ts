// Runs the blocks of the pages on rules and memory exactly as they are printed.
import { execa } from "execa"
import { readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { irreversibles } from "../../src/internal/engine/commands/irreversible/table.js"
import { runCli } from "../bin/runCli.js"
import { bin } from "../support/calls.js"
import { project } from "../support/project.js"
import { blocksOf } from "./pages.js"

const tools = project()
symlinkSync(bin("pdks-effect"), join(tools, "pdks-effect"))
symlinkSync(process.execPath, join(tools, "node"))

const sh = (cwd: string, script: string) =>
  execa("/bin/sh", ["-ec", `npx() { "$@"; }\n${script}`], { cwd, env: { PATH: tools } })

const [examples, ...configs] = [...blocksOf("rules", "yaml"), ...blocksOf("disciplines", "yaml")]

it("the recipes pass the rule tests", async () => {
  const { stdout } = await sh(
    project({ "polydeukes.tests.yaml": examples! }),
    `${blocksOf("rules", "sh")[0]}pdks-effect test`
  )
  expect(stdout).toContain("6 passed, 0 failed")
})

it("the protected paths and the disciplines do what the page says", async () => {
  const read = { name: "read", args: { path: "./docs/api.md" } }
  const using = (name: string) => ({ path: "src/a.ts", text: `process.env.${name}` })
  const tests = [
    { write: "app/secrets/key", expect: "blocked", rule: "self-mod" },
    { command: "cat secrets/key", expect: "blocked", rule: "shell-mod" },
    { command: "ls .github", expect: "blocked", rule: "shell-mod" },
    { command: "rm -r .", expect: "upheld" },
    { command: "sh <<E\ncat secrets/key\nE", expect: "upheld" },
    { command: `python3 -c "open('secrets/key')"`, expect: "upheld" },
    { write: using("PORT"), expect: "upheld" },
    { write: using("HOST"), expect: "advised", rule: "env-is-documented" },
    {
      changes: [{ write: using("HOST") }, { edit: { path: ".env.example", before: "", after: "HOST=" } }],
      expect: "upheld"
    },
    { write: "src/api/a.ts", history: [read], expect: "upheld" },
    { write: "src/api/a.ts", history: [{ ...read, succeeded: false }], expect: "blocked", rule: "api-guide-first" }
  ]
  const root = project({
    "polydeukes.config.yaml": configs.join(""),
    "polydeukes.tests.yaml": { version: 1, tests },
    ".env.example": "\uFEFFPORT=80\r\n"
  })
  expect(await runCli(root, "test")).toEqual([0, expect.stringMatching(/11 passed, 0 failed$/)])
})

it("the rules on commands and secrets are added as printed, and pass the page's tests", async () => {
  const page = "irreversible-and-secrets"
  const [tests, config] = blocksOf(page, "yaml")
  const added = project({ "polydeukes.config.yaml": "", "polydeukes.tests.yaml": tests! })
  expect((await sh(added, `${blocksOf(page, "sh")[0]}pdks-effect test`)).stdout).toContain("6 passed, 0 failed")
  expect(await runCli(project({ "polydeukes.config.yaml": config! }), "doctor")).toEqual([
    0,
    expect.not.stringContaining("rule add")
  ])
})

it("that page lists every irreversible entry", () => {
  const page = readFileSync("docs/irreversible-and-secrets.md", "utf8")
  expect(Object.keys(irreversibles).filter((id) => !page.includes(`\`${id}\``))).toEqual([])
})

it("the memory's config and commands find a section and show it", async () => {
  const root = project({
    "polydeukes.config.yaml": blocksOf("memory", "yaml")[0]!,
    "docs/http.md": "## Retries\nOur policy."
  })
  const { stdout } = await sh(root, blocksOf("memory", "sh")[0]!)
  expect(stdout).toContain("docs/http.md:2: Our policy.\ndocs/http.md:1-2\n\n## Retries")
})
