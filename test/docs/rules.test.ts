// Runs the blocks of docs/rules.md and docs/memory.md exactly as they are printed.
import { execa } from "execa"
import { readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { runCli } from "../bin/runCli.js"
import { bin } from "../support/calls.js"
import { project } from "../support/project.js"

const blocksOf = (page: string, language: string) =>
  [...readFileSync(`docs/${page}.md`, "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, tag, code]) =>
    tag === language ? code! : []
  )

const tools = project()
symlinkSync(bin("pdks-effect"), join(tools, "pdks-effect"))
symlinkSync(process.execPath, join(tools, "node"))

const sh = (cwd: string, script: string) =>
  execa("/bin/sh", ["-ec", `npx() { "$@"; }\n${script}`], { cwd, env: { PATH: tools } })

const [examples, ...configs] = blocksOf("rules", "yaml")

it("the recipes pass the rule tests", async () => {
  const { stdout } = await sh(
    project({ "polydeukes.tests.yaml": examples! }),
    `${blocksOf("rules", "sh")[0]}pdks-effect test`
  )
  expect(stdout).toContain("5 passed, 0 failed")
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

it("the memory's config and commands find a section and show it", async () => {
  const root = project({
    "polydeukes.config.yaml": blocksOf("memory", "yaml")[0]!,
    "docs/http.md": "## Retries\nOur policy."
  })
  const { stdout } = await sh(root, blocksOf("memory", "sh")[0]!)
  expect(stdout).toContain("docs/http.md:2: Our policy.\ndocs/http.md:1-2\n\n## Retries")
})
