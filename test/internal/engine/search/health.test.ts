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
    missing: [
      { glob: "doc/adr/**/*.md", folder: "doc/adr" },
      { glob: "../docs/*.md", folder: "../docs" }
    ]
  })
})
