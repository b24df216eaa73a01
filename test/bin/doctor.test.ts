import { expect, it } from "vitest"
import { project } from "../support/project.js"
import { runCli } from "./runCli.js"

it.each([
  ["docs", 3, /^problem memory: 'docs' is a folder.*\n +→ write 'docs\/\*\*\/\*\.md'$/m],
  ["docs/", 3, /→ write 'docs\/\*\*\/\*\.md'$/],
  ["docs/*.mdx", 0, /^note +memory: 'docs\/\*\.mdx' includes no \.md file/m],
  ["*.md", 0, /^note +memory: c\.md is read only in part: .* YAML$/m],
  ["docs/*.md", 0, /memory: search works$/]
])("says what the memory gets from %s", async (glob, status, output) => {
  const files = { "docs/a.md": "text", "docs/b.mdx": "text", "c.md": "---\na: b: c\n---\n" }
  const root = project({ "polydeukes.config.yaml": { memory: { include: [glob] } }, ...files })
  expect(await runCli(root, "doctor")).toEqual([status, expect.stringMatching(output)])
})

it.each([
  ["config\\keys", 3, "separate folders with /"],
  ["~/.ssh", 0, "list the absolute path too"]
])("says that the protected path %s protects less than it seems to", async (entry, status, advice) => {
  const root = project({ "polydeukes.config.yaml": { protectedPaths: [entry] }, "config/keys": "" })
  expect(await runCli(root, "doctor")).toEqual([status, expect.stringContaining(advice)])
})
