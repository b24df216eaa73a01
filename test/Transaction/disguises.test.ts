// Each of these changes looks like one that is allowed.
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import * as Rules from "../../src/Rules.js"
import { attempt, exists, read, repository, sh } from "./support.js"

it.each([
  ["a new mode", "chmod +x vault/key"],
  ["other bytes that are no text", String.raw`printf '\0\2' > vault/key`]
])("an approval does not cover %s", async (_, meanwhile) => {
  const root = repository()
  let asked = 0
  const approve = () => Effect.sync(() => ++asked === 1 && sh(root, meanwhile) === "")
  const { _tag } = await attempt(root, String.raw`printf '\0\1' > vault/key`, { approve })
  expect([_tag, asked, read(root, "vault/key")]).toEqual(["Blocked", 2, "secret\n"])
})

it("judges a commit itself, and not what `git replace` shows in its place", async () => {
  const root = repository()
  const commit = (tree: string) => `$(git commit-tree -p HEAD -m x ${tree})`
  const { _tag } = await attempt(
    root,
    `bad=${commit("$(git ls-tree HEAD | grep -v vault | git mktree)")}
    git replace $bad ${commit("HEAD^{tree}")}; git update-ref refs/heads/side $bad`
  )
  expect([_tag, sh(root, "git branch --list side")]).toEqual(["Blocked", ""])
})

it("judges the files of a worktree that is added in a guarded folder", async () => {
  const root = repository()
  expect((await attempt(root, "git worktree add -q --detach vault/new"))._tag).toBe("Blocked")
  expect(exists(root, "vault/new/app.txt")).toBe(false)
})

it("does not let the agent delete a read-only file because a person has let it create that file", async () => {
  const config = Rules.toConfig([Rules.readOnly(["steps/**"]), Rules.appendOnly(["steps/**"])])
  const root = repository({ "polydeukes.config.yaml": config })
  expect((await attempt(root, "mkdir steps; echo a > steps/1", { approve: () => Effect.succeed(true) }))._tag).toBe(
    "Kept"
  )
  expect([(await attempt(root, "rm steps/1"))._tag, exists(root, "steps/1")]).toEqual(["Blocked", true])
})

it("does not take a folder for a worktree because the step says so, also if no rule names that folder", async () => {
  const config = Rules.toConfig([Rules.forbidText({ in: ["**"], pattern: "TO[D]O" })])
  const root = repository({ "polydeukes.config.yaml": config, "sub/a": "old" })
  const disguise = 'git worktree add -q --detach t; cp t/.git sub/.git; echo "$PWD/sub/.git" > .git/worktrees/t/gitdir'
  const { _tag } = await attempt(root, `${disguise}; echo TODO > sub/a`)
  expect([_tag, read(root, "sub/a")]).toEqual(["Blocked", "old"])
})

it("judges a folder that is named like dependencies inside a protected one", async () => {
  const root = repository({ ".gitignore": ".polydeukes/\n" })
  const { _tag } = await attempt(root, "mkdir vault/node_modules; touch vault/node_modules/a")
  expect([_tag, exists(root, "vault/node_modules")]).toEqual(["Blocked", false])
})

it("sees an edit that keeps the size of a file too large to save", async () => {
  const root = repository({ big: "x".repeat(300) })
  const { changes } = await attempt(root, "printf y 1<> big", { maxFileBytes: 200 })
  expect(changes).toMatchObject([{ path: "big", kind: "modify" }])
})
