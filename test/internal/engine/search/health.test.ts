import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { memoryHealth } from "../../../../src/internal/engine/search/health.js"
import { project } from "../../../support/project.js"

const healthOf = (config: object) => memoryHealth(project({ "polydeukes.config.json": config, "docs/a.md": "text" }))

it("tells a memory that is not configured from a broken one", () => {
  expect(healthOf({})).toEqual({ state: "unconfigured" })
  expect(healthOf({ memory: {} })).toEqual({ state: "broken", reason: expect.stringContaining("memory.include") })
})

it("names each glob whose folder is not there", () => {
  expect(healthOf({ memory: { include: ["./docs/*.md", "*.md", "doc/adr/**/*.md", "../docs/*.md"] } })).toEqual({
    state: "configured",
    unmatched: ["*.md"],
    misread: [],
    missing: [
      { glob: "doc/adr/**/*.md", folder: "doc/adr" },
      { glob: "../docs/*.md", folder: "../docs" }
    ]
  })
})

it.each([
  ["\ufeff---\r\nstatus: draft\r\n---\r\ntext", undefined],
  ["---\n---\ntext", undefined],
  ["---\n\nA rule, and then text.", undefined],
  ["---\ntitle: ADR 1: retries\n---\ntext", "not valid YAML"],
  ["--- \nstatus: deprecated\n--- \ntext", undefined],
  ["\n---\nstatus: deprecated\n---\ntext", "must start the file"],
  [Buffer.from("\ufefftext", "utf16le"), "UTF-8"]
])("says whether %j is misread", (content, flaw) => {
  const root = project({ "polydeukes.config.json": { memory: { include: ["*.md"] } } })
  writeFileSync(join(root, "a.md"), content)
  const misread = flaw === undefined ? [] : [{ path: "a.md", flaw: expect.stringContaining(flaw) }]
  expect(memoryHealth(root)).toMatchObject({ misread })
})
