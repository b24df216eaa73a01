import { expect, it } from "vitest"
import { project } from "../support/project.js"
import { runCli } from "./runCli.js"

it.each([
  ["docs", 3, /^problem memory: 'docs' is a folder.*\n +→ write 'docs\/\*\*\/\*\.md'$/m],
  ["docs/", 3, /→ write 'docs\/\*\*\/\*\.md'$/],
  ["docs/*.mdx", 0, /^note +memory: 'docs\/\*\.mdx' includes no \.md file/m],
  ["*.md", 0, /^note +memory: c\.md cannot be searched fully: .* YAML$/m],
  ["docs/*.md", 0, /memory: search works$/]
])("says what the memory gets from %s", async (glob, status, output) => {
  const files = { "docs/a.md": "text", "docs/b.mdx": "text", "c.md": "---\na: b: c\n---\n" }
  const root = project({ "polydeukes.config.yaml": { memory: { include: [glob] } }, ...files })
  expect(await runCli(root, "doctor")).toEqual([status, expect.stringMatching(output)])
})

it("says that a protected path with a backslash protects less than it seems to", async () => {
  const root = project({ "polydeukes.config.yaml": { protectedPaths: ["config\\keys"] }, "config/keys": "" })
  expect(await runCli(root, "doctor")).toEqual([3, expect.stringContaining("separate folders with /")])
})

it("suggests the rules that a config lacks, with commands that add them", async () => {
  const root = project({ "polydeukes.config.yaml": "protectedPaths: []\n" })
  const [status, output] = await runCli(root, "doctor")
  const commands = output.match(/(?<=pdks-effect )rule add \w+/g)
  expect([status, commands]).toEqual([0, ["rule add irreversible", "rule add secret"]])
  for (const command of commands) await runCli(root, ...command.split(" "))
  expect(await runCli(root, "doctor")).toEqual([0, expect.not.stringContaining("rule add")])
})
