import { describe, expect } from "@effect/vitest"
import { Effect } from "effect"
import { rmSync } from "node:fs"
import { join } from "node:path"
import * as Git from "../../../../src/Git.js"
import * as Rules from "../../../../src/internal/engine/recipes/recipes.js"
import { commitAll, git, project, write } from "../../../support/project.js"
import { tagOn, test, text, verdictOn } from "./support.js"

const ruled = (disciplines, files = {}) => commitAll(project({ "polydeukes.config.json": { disciplines }, ...files }))

describe("a moved file", () => {
  const old = "one\ntwo\nTODO old\nthree"
  const noTodo = Rules.forbidText(["src"], "TODO.*", { id: "no-todo" })

  const brokenBy = Effect.fn(function* (from: string, files, more = [], ignored = "") {
    const repoRoot = ruled([noTodo, ...more], { [from]: old })
    rmSync(join(repoRoot, from))
    write(repoRoot, { ...files, ".gitignore": ignored })
    const onDisk = yield* verdictOn(repoRoot, Git.workingTree({ repoRoot }))
    expect(yield* verdictOn(commitAll(repoRoot), text(Git.range({ repoRoot, range: "HEAD~.." })))).toEqual(onDisk)
    return onDisk.findings.map(({ line = "", path, rule }) => `${rule} ${path}:${line}`)
  })

  test("adds only what it did not hold", function* () {
    expect(yield* brokenBy("src/a", { "src/é b": old })).toEqual([])
    expect(yield* brokenBy("src/a", { "src/b": `TODO new\n${old}\n` })).toEqual(["no-todo src/b:1"])
  })

  test("is new as a second copy, from outside the scope, or from an ignored place", function* () {
    expect(yield* brokenBy("src/a", { "src/b": old, "src/c": old })).toEqual(["no-todo src/c:3"])
    expect(yield* brokenBy("notes/a", { "src/b": old })).toEqual(["no-todo src/b:3"])
    expect(yield* brokenBy("src/a", { "src/b": old }, [], "a\n")).toEqual(["no-todo src/b:3"])
  })

  test("is still a deletion and a creation for rules on paths", function* () {
    const rules = [Rules.noDelete(["src/a"], { id: "kept" }), Rules.readOnly(["src/b"], { id: "locked" })]
    expect(yield* brokenBy("src/a", { "src/b": old }, rules)).toEqual(["kept src/a:", "locked src/b:"])
    expect(yield* brokenBy("src/a", { "src/b": "one\ntwo\nthree" }, [Rules.appendOnly(["src/b"], {})])).toEqual([])
  })
})

describe("a follow-up commit", () => {
  const entry = Rules.requires(["src"], ["é LOG"], {})

  const onBranch = (first, rules = [entry]) => {
    const repoRoot = ruled(rules)
    git(repoRoot, "switch", "--quiet", "--create", "topic")
    write(repoRoot, first)
    write(commitAll(repoRoot), { "src/b": "" })
    git(repoRoot, "add", "--all")
    return repoRoot
  }
  const staged = (repoRoot: string) => tagOn(repoRoot, text(Git.staged({ repoRoot })))

  test("needs no second entry, and its other rules judge only what is staged", function* () {
    const repoRoot = onBranch({ "é LOG": "TODO\n" }, [entry, Rules.readOnly(["é LOG"], {})])
    expect([yield* staged(repoRoot), yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))]).toEqual([
      "Upheld",
      "Upheld"
    ])
    expect(yield* staged(onBranch({ other: "" }))).toBe("Blocked")
  })

  test("is not refused for what the branch has already", function* () {
    const relate = [{ id: "alone", relation: { op: "empty", of: "others" }, message: "not together" }]
    expect(yield* staged(onBranch({ "é LOG": "" }, [{ ...entry, declare: { ...entry.declare, relate } }]))).toBe(
      "Upheld"
    )
  })

  test("counts from the remote's default branch, else origin's main or master, else a local one", function* () {
    const repoRoot = onBranch({ "é LOG": "" })
    for (const [args, expected] of [
      ["branch --move main trunk", "Blocked"],
      ["branch master trunk", "Upheld"],
      ["update-ref refs/remotes/origin/master topic", "Blocked"],
      ["update-ref refs/remotes/origin/main trunk", "Upheld"],
      ["symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/master", "Blocked"]
    ]) {
      git(repoRoot, ...args.split(" "))
      expect([args, yield* staged(repoRoot)]).toEqual([args, expected])
    }
  })
})
