import { afterEach, expect, vi } from "@effect/vitest"
import { Effect } from "effect"
import { rmSync } from "node:fs"
import { join } from "node:path"
import * as Git from "../../../../src/Git.js"
import { commitAll, git, project, write } from "../../../support/project.js"
import { changes, reason, test, text } from "./support.js"

afterEach(() => vi.unstubAllEnvs())

const lines = (first: string, last: string) => `${first}\n2\n3\n4\n5\n6\n7\n${last}\n`

/** On `topic`, with `main` ahead. They conflict in `app/clash`, and main has moved a file that both have edited. */
const diverged = () => {
  const root = commitAll(project({ "app/clash": "base\n", "app/both": lines("1", "8"), "app/ours": "1\n" }))
  git(root, "branch", "topic")
  rmSync(join(root, "app/both"))
  write(root, { "app/clash": "main\n", "app/moved": lines("main", "8"), "app/brought": "new\n" })
  git(commitAll(root), "checkout", "--quiet", "topic")
  write(root, { "app/clash": "topic\n", "app/both": lines("1", "topic"), "app/ours": "2\n" })
  return commitAll(root)
}

const conflicted = () => {
  const root = diverged()
  expect(() => git(root, "merge", "main")).toThrow()
  return root
}

const eachCommit = (repoRoot: string, range: string) =>
  Effect.flatMap(
    Git.commits({ repoRoot, range }),
    Effect.forEach(({ diff }) => changes(diff))
  )

test("a merge answers for what was edited on top, and for nothing that it brings", function* () {
  const top = conflicted()
  const repoRoot = join(top, "app")
  write(repoRoot, { clash: "main\n" })
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual([])
  git(top, "add", "--all")
  expect(yield* changes(Git.staged({ repoRoot }))).toEqual([])

  write(repoRoot, { clash: "topic\nmain\nby hand\n", brought: "new\non top\n" })
  git(top, "add", "--all")
  const patch = yield* text(Git.staged({ repoRoot }))
  expect(patch.match(/^\+[^+].*/gm)).toEqual(["+on top", "+by hand"])
  expect((yield* eachCommit(join(commitAll(top), "app"), "main..")).at(-1)).toEqual(["modify brought", "modify clash"])
})

test("dropping one side's change is an edit, though the result equals a parent's file", function* () {
  const repoRoot = conflicted()
  write(repoRoot, { "app/clash": "topic\n", "app/ours": "1\n" })
  rmSync(join(repoRoot, "app/brought"))
  git(repoRoot, "add", "--all")
  expect(yield* changes(Git.staged({ repoRoot }))).toEqual(["delete app/brought", "modify app/ours"])
})

test("an octopus brings all its branches, also before MERGE_HEAD is written", function* () {
  const repoRoot = commitAll(project({ base: "" }))
  for (const name of ["one", "two", "three"]) {
    git(repoRoot, "checkout", "--quiet", "-b", name, "main")
    write(repoRoot, { [name]: name })
    commitAll(repoRoot)
  }
  git(repoRoot, "merge", "--no-commit", "one", "two")
  write(repoRoot, { extra: "" })
  git(repoRoot, "add", "extra")
  expect(yield* changes(Git.staged({ repoRoot }))).toEqual(["create extra"])
  rmSync(join(repoRoot, ".git/MERGE_HEAD"))
  for (const name of ["one", "two"]) vi.stubEnv(`GITHEAD_${git(repoRoot, "rev-parse", name).trim()}`, name)
  vi.stubEnv(`GITHEAD_${"1".repeat(40)}`, "of another repository")
  expect(yield* changes(Git.staged({ repoRoot }))).toEqual(["create extra"])
})

test("a cherry-pick and a squash make ordinary commits, and are judged whole", function* () {
  for (const command of [
    ["cherry-pick", "main"],
    ["merge", "--squash", "main"]
  ]) {
    const repoRoot = diverged()
    expect(() => git(repoRoot, ...command)).toThrow()
    expect(yield* changes(Git.workingTree({ repoRoot }))).toContain("create app/brought")
  }
})

test("since has commits and uncommitted work, and not what the revision gained meanwhile", function* () {
  const repoRoot = diverged()
  write(repoRoot, { untracked: "" })
  const own = ["modify app/clash", "modify app/ours", "create untracked"]
  expect(yield* changes(Git.since({ repoRoot, revision: "main" }))).toEqual(["modify app/both", ...own])
  expect(() => git(repoRoot, "merge", "main")).toThrow()
  expect(yield* changes(Git.since({ repoRoot, revision: "main" }))).toEqual(own.toSpliced(1, 0, "modify app/moved"))
  for (const revision of ["nope", "--all", "", undefined]) {
    expect(yield* reason(Git.since({ repoRoot, revision }))).toContain("revision")
  }
})

test("commits come oldest first, each with its own diff, a root commit among them", function* () {
  const repoRoot = commitAll(project({ a: "1\n" }))
  git(repoRoot, "checkout", "--quiet", "--orphan", "other")
  git(repoRoot, "commit", "--quiet", "--message=é first\n\nbody")
  write(repoRoot, { b: "" })
  commitAll(commitAll(repoRoot))
  const commits = yield* Git.commits({ repoRoot, range: "main..other" })
  expect(commits.map(({ subject }) => subject)).toEqual(["é first", "step", "step"])
  expect(commits.at(-1).id).toBe(git(repoRoot, "rev-parse", "HEAD").trim())
  expect(yield* eachCommit(repoRoot, "main...other")).toEqual([["create a"], ["create b"], []])
  for (const range of ["main..other^{tree}", `${"0".repeat(40)}..other`, "other"]) {
    expect(yield* reason(Git.commits({ repoRoot, range }))).toMatch(/^Unjudged/)
  }
})

test("a partial clone fetches what a merge needs, and a shallow one is not taken for a root", function* () {
  const origin = conflicted()
  write(origin, { "app/clash": "by hand\n" })
  git(commitAll(origin), "config", "uploadpack.allowFilter", "true")
  const clones = project()
  git(clones, "clone", "--quiet", "--bare", "--filter=blob:none", `file://${origin}`, "partial")
  git(clones, "clone", "--quiet", "--depth=1", "--no-single-branch", `file://${origin}`, "shallow")
  expect((yield* eachCommit(join(clones, "partial"), "main..topic")).at(-1)).toEqual(["modify app/clash"])
  git(join(clones, "shallow"), "checkout", "--quiet", "main")
  expect(yield* reason(eachCommit(join(clones, "shallow"), "topic..main"))).toContain("a shallow clone needs more")
  vi.stubEnv("GIT_NO_LAZY_FETCH", "1")
  expect(yield* reason(Git.range({ repoRoot: join(clones, "partial"), range: "main..topic" }))).toContain("fetch")
})
