import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { rmSync, statSync, utimesSync } from "node:fs"
import { join } from "node:path"
import * as Git from "../../../../src/Git.js"
import * as Rules from "../../../../src/internal/engine/recipes/recipes.js"
import { commitAll, git, linked, project, vaultProject, write } from "../../../support/project.js"
import { once } from "../../../support/waits.js"
import { changes, tagOn, test } from "./support.js"

const idOf = (root: string, revision: string) => git(root, "rev-parse", revision).trim()

/** The commit before the last changes a protected file, and the last changes it back. */
const withRevertedChange = () => {
  const repoRoot = commitAll(vaultProject({ "vault/key": "1\n" }))
  git(repoRoot, "tag", "start")
  for (const text of ["2\n", "1\n"]) {
    write(repoRoot, { "vault/key": text })
    commitAll(repoRoot)
  }
  return repoRoot
}

const verdictsSinceStart = (repoRoot: string) =>
  Effect.flatMap(
    Git.commits({ repoRoot, range: "start.." }),
    Effect.forEach(({ diff }) => tagOn(repoRoot, diff))
  )

test("a graft takes no commit out of a range", function* () {
  const repoRoot = withRevertedChange()
  write(repoRoot, { ".git/info/grafts": `${idOf(repoRoot, "HEAD")} ${idOf(repoRoot, "start")}\n` })
  expect(yield* verdictsSinceStart(repoRoot)).toEqual(["Blocked", "Blocked"])
})

test("nor does `git replace`", function* () {
  const repoRoot = withRevertedChange()
  git(repoRoot, "replace", "--graft", "HEAD", "start")
  expect(yield* verdictsSinceStart(repoRoot)).toEqual(["Blocked", "Blocked"])
})

test("an edit that keeps a file's size and time is seen, whatever git is told to compare", function* () {
  const repoRoot = project({ a: "1\n" })
  const file = join(repoRoot, "a")
  const changedInSecond = () => Math.floor(statSync(file).ctimeMs / 1000)
  utimesSync(file, 5, 5)
  git(commitAll(repoRoot), "config", "core.trustctime", "false")
  git(repoRoot, "config", "core.checkStat", "minimal")
  const indexed = changedInSecond()
  write(repoRoot, { a: "2\n" })
  // Git compares whole seconds.
  yield* once(() => (utimesSync(file, 5, 5), changedInSecond() > indexed))
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["modify a"])
})

test("a move from an ignored place is new text, also if git cannot say what is ignored", function* () {
  const disciplines = [Rules.forbidText(["src"], "TODO", {})]
  const repoRoot = commitAll(project({ "polydeukes.config.json": { disciplines }, "src/a": "TODO\n", "lib/b": "b\n" }))
  for (const path of ["src/a", "lib"]) rmSync(join(repoRoot, path), { recursive: true })
  write(linked(repoRoot, { lib: "src" }), { "src/moved": "TODO\n", ".gitignore": "a\n" })
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Blocked")
})

test("a large UTF-16 file that git re-encodes is not taken for binary", function* () {
  const disciplines = [Rules.forbidText(["src"], "TODO", {})]
  const attributes = "src/* working-tree-encoding=UTF-16LE\n"
  const repoRoot = commitAll(project({ "polydeukes.config.json": { disciplines }, ".gitattributes": attributes }))
  write(repoRoot, { "src/a": Buffer.from(`${"x".repeat(600_000)}\nTODO\n`, "utf16le") })
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Blocked")
})
