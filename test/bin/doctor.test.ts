import { expect, it } from "vitest"
import { project } from "../support/project.js"
import { runCli } from "./runCli.js"

it.each([
  ["docs", 3, /^problem memory: 'docs' is a folder.*\n +→ write 'docs\/\*\*\/\*\.md'$/m],
  ["docs/", 3, /→ write 'docs\/\*\*\/\*\.md'$/],
  ["docs/*.mdx", 0, /^note +memory: 'docs\/\*\.mdx' includes no \.md file/m],
  ["docs/*.md", 0, /memory: search works$/]
])("says what the memory gets from %s", async (glob, status, output) => {
  const files = { "docs/a.md": "text", "docs/b.mdx": "text" }
  const root = project({ "polydeukes.config.yaml": { memory: { include: [glob] } }, ...files })
  expect(await runCli(root, "doctor")).toEqual([status, expect.stringMatching(output)])
})
