import { expect } from "@effect/vitest"
import { appendFileSync, rmSync, truncateSync, utimesSync } from "node:fs"
import { join } from "node:path"
import * as Git from "../../../../src/Git.js"
import * as Rules from "../../../../src/internal/engine/recipes/recipes.js"
import { forbid } from "../../../support/calls.js"
import { commitAll, git, project, vaultProject, write } from "../../../support/project.js"
import { changes, reason, tagOn, test, text, verdictOn } from "./support.js"

const mebibyte = 1024 * 1024
const hugeText = `${"x".repeat(1023)}\n`.repeat(65 * 1024)

/** A file of NULs that takes no room on disk. */
const hollow = (root: string, name: string, size: number) => {
  write(root, { [name]: "" })
  truncateSync(join(root, name), size)
}

const scoped = (rule, include: string) => ({
  ...rule,
  declare: { ...rule.declare, scope: { source: "target.path", include: [include] } }
})

test("a large binary file is judged by its path, without being read", function* () {
  const repoRoot = commitAll(vaultProject({ grown: "\0" }))
  // Reading either would take minutes.
  for (const name of ["vault/é.bin", "grown"]) hollow(repoRoot, name, 50_000 * mebibyte)
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["binary grown", "binary vault/é.bin"])
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Blocked")
})

test("a tracked one is changed only if its bytes are", function* () {
  const repoRoot = commitAll(project())
  hollow(repoRoot, "big", 65 * mebibyte)
  utimesSync(join(commitAll(repoRoot), "big"), 5, 5)
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual([])
  write(repoRoot, { big: "\x01" })
  truncateSync(join(repoRoot, "big"), 65 * mebibyte)
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["binary big"])
  expect(yield* changes(Git.range({ repoRoot, range: "HEAD~.." }))).toEqual(["binary big"])
})

test("a huge text is judged by its path, or refused by name where a rule would read it", function* () {
  const config = { disciplines: [scoped(forbid("secret"), "^src/")] }
  const repoRoot = commitAll(
    project({ "polydeukes.config.json": config, layer: { disciplines: [forbid("x", "all")] } })
  )
  write(repoRoot, { "dump.sql": hugeText })
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create dump.sql"])
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Upheld")
  const refusal = { kind: "TooLarge", reason: expect.stringContaining(`"dump.sql" is too large for the rule 'all'`) }
  expect(yield* verdictOn(repoRoot, Git.workingTree({ repoRoot, configLayer: "layer" }))).toMatchObject(refusal)
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }), { configLayer: "layer" })).toBe("Unjudged")
  git(repoRoot, "add", "--all")
  expect(yield* tagOn(repoRoot, Git.staged({ repoRoot }))).toBe("Upheld")
  expect(yield* reason(Git.staged({ repoRoot, configLayer: "layer" }))).toContain("dump.sql")

  // A small edit of it still has its lines.
  appendFileSync(join(commitAll(repoRoot), "dump.sql"), "x\n")
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }), { configLayer: "layer" })).toBe("Blocked")
})

test("a diff past the limit names its largest part", function* () {
  const repoRoot = commitAll(project())
  const part = hugeText.slice(0, 13 * mebibyte)
  write(repoRoot, Object.fromEntries([..."abcde"].map((name) => [`node_modules/${name}.js`, part])))
  expect(yield* reason(Git.workingTree({ repoRoot }))).toMatch(/64 MiB.*"node_modules\/".*\.gitignore/)
})

test("a rule about paths sees a binary file, and other rules do not", function* () {
  const readOnly = {
    id: "read-only",
    enforce: "block",
    declare: {
      mechanism: "naming",
      extract: { changed: [{ op: "source", of: "target.path" }] },
      relate: [{ id: "none", relation: { op: "empty", of: "changed" }, message: "read-only" }]
    }
  }
  const config = { disciplines: [scoped(readOnly, "^art/"), forbid("secret")] }
  const repoRoot = commitAll(project({ "polydeukes.config.json": config, "art/é 1.png": "\0", "b.png": "\0" }))
  write(repoRoot, { "b.png": "\0\0" })
  rmSync(join(repoRoot, "art/é 1.png"))
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["delete art/é 1.png", "binary b.png"])
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Blocked")
})

test("a binary file can be the change that another one requires", function* () {
  const config = { disciplines: [Rules.requires(["schema.sql"], ["diagram.png"], {}), forbid("secret")] }
  const repoRoot = commitAll(project({ "polydeukes.config.json": config }))
  write(repoRoot, { "schema.sql": "1\n" })
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Blocked")
  write(repoRoot, { "diagram.png": "\0" })
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Upheld")
})

test("a file that turns from binary to text, or back, shows the lines that it has", function* () {
  const before = { "to text": "\0", "to binary": "kept\n", "to nothing": "\0", still: "\0" }
  const repoRoot = commitAll(project({ "polydeukes.config.json": { disciplines: [forbid("secret")] }, ...before }))
  write(repoRoot, { "to text": "secret\n", "to binary": "\0", "to nothing": "", still: "\0\0" })
  const diff = Git.workingTree({ repoRoot })
  expect(yield* changes(diff)).toEqual(["binary still", "modify to binary", "binary to nothing", "modify to text"])
  expect(yield* text(diff)).toContain("\n-kept\n")
  expect((yield* verdictOn(repoRoot, diff)).findings).toMatchObject([{ path: "to text", line: 1 }])
})
