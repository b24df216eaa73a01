import { expect, it } from "vitest"
import { bin, hit, stub } from "../support/calls.js"
import { project, vaultProject } from "../support/project.js"
import { runCli } from "./runCli.js"

const root = project({
  "polydeukes.config.yaml": { memory: { include: ["*.md"] } },
  "a.md": `# Git\n## Push\nask first\nno --force\n\n## Long\n${"😀 ".repeat(200)}kiwi${" z".repeat(200)}\n`
})

it("search lists each hit with its file, line and snippet", async () => {
  expect(await runCli(root, "search", "--limit", "1", "--", "--force")).toEqual([
    0,
    "Found 1 (engine: embedded)\na#push  Git › Push  (stable, unverified)\n  a.md:4: no --force"
  ])
})

it("a long line is cut around the term, under a spawned engine too", async () => {
  const pdks = stub(`exec "${process.execPath}" "${bin("pdks-embedded")}" "$@"`)
  const [, output] = await runCli(root, "search", "kiwi", "--json", "--executable", pdks)
  expect(JSON.parse(output)).toMatchObject({
    engine: "pdks",
    hits: [{ id: "a#long", path: "a.md", line: 7, snippet: expect.stringMatching(/^…[😀 ]{9,40}kiwi[ z]{9,140}…$/u) }]
  })
})

it("a hit whose file has gone is still listed", async () => {
  const pdks = stub(`echo '${JSON.stringify({ results: [hit] })}'`)
  expect(await runCli(root, "search", "a", "--executable", pdks)).toEqual([
    0,
    expect.stringMatching(/docs\/a#b .*no snippet/)
  ])
})

it("search exits 3 only when it could not search", async () => {
  expect(await runCli(root, "search", "zebra", "--json")).toEqual([0, '{"_tag":"Empty","engine":"embedded"}'])
  expect(await runCli(vaultProject(), "search", "a")).toEqual([3, expect.stringMatching(/^Unavailable/)])
})

it("show prints a section, and exits 3 for an unknown id", async () => {
  expect(await runCli(root, "show", "a#push")).toEqual([0, "a.md:2-4\n\n## Push\nask first\nno --force"])
  expect(JSON.parse((await runCli(root, "show", "a#push", "--json"))[1])).toMatchObject({ path: "a.md", startLine: 2 })
  expect(await runCli(root, "show", "a#pull")).toEqual([3, expect.stringContaining("a#push")])
})
