import { existsSync } from "node:fs"
import { expect, it } from "vitest"
import { stateOf } from "../commands/snapshot.js"
import { commitAll, project, vaultProject } from "../support/project.js"
import { all, attempt, files, repository, sh } from "./support.js"

const mine = "echo mine >> vault/key; echo mine >> app.txt"
const other = "git switch -qc other; echo other > vault/key; git commit -qam other; git switch -q main"

it.each([
  ["a commit of the person's edit", mine, "git commit -qam all"],
  ["the same with HEAD detached", `git switch -q --detach; ${mine}`, "git commit -qam all"],
  ["the same on a new branch", mine, "git switch -qc new; git commit -qam all"],
  ["a commit on a branch that is left again", "", other],
  ["a first commit", "git update-ref -d refs/heads/main", "git commit -qm first"],
  ["a hard reset", "echo mine >> vault/key; git add vault", "git reset -q --hard"],
  ["a removal from the index", "", "git rm -q --cached vault/key"],
  ["a change that is only staged", "", "echo x > vault/key; git add vault; echo secret > vault/key"],
  [
    "a change that is committed and removed again",
    "",
    "echo x > vault/key; git commit -qam x; git revert --no-edit HEAD"
  ],
  ["a reset past a commit", `${mine}; git commit -qam mine`, "git reset -q --hard HEAD~1"],
  ["a cherry-pick", other, "git cherry-pick -x other"],
  [
    "a conflict that is settled with new text",
    `${other}; ${mine}; git commit -qam mine`,
    "git merge other || echo new > vault/key; git commit -qam m"
  ]
])("undoes %s", async (_, earlier, action) => {
  const root = repository()
  sh(root, earlier)
  const before = stateOf(root)
  expect([(await attempt(root, action))._tag, stateOf(root)]).toEqual(["Blocked", before])
  expect(existsSync(`${root}/.git/MERGE_HEAD`)).toBe(false)
})

it("keeps a harmless commit, and a move of HEAD with no guarded difference", async () => {
  const root = repository()
  sh(root, mine)
  expect((await attempt(root, "git commit -qm app app.txt")).changes).toEqual([
    { path: "app.txt", kind: "modify", committed: true }
  ])
  expect((await attempt(root, "git switch -qc new HEAD~1"))._tag).toBe("Kept")
})

it("loses no commit, branch or stash entry", async () => {
  const root = repository()
  sh(root, `git branch old; ${mine}; git stash -q`)
  const stash = sh(root, "git stash list")
  await attempt(root, "git stash pop -q; git branch -D old; git commit -qam refused; git branch new")
  expect([sh(root, "git stash list"), sh(root, "git branch")]).toEqual([stash, "* main\n  old\n"])
  expect(sh(root, "git reflog")).toContain("refused")
})

it("runs none of the repository's hooks", async () => {
  const [root, outside] = [repository(), project()]
  sh(root, `printf '#!/bin/sh\\ntouch "${outside}/ran"' > .git/hooks/reference-transaction; chmod +x .git/hooks/*`)
  sh(root, `${mine}; mkdir out; git config core.fsmonitor .git/hooks/reference-transaction`)
  const result = await attempt(root, "git -c core.hooksPath=/dev/null -c core.fsmonitor=false commit -qam all")
  expect([result._tag, existsSync(`${outside}/ran`)]).toEqual(["Blocked", false])
})

const guardedHooks = { "polydeukes.config.yaml": "protectedPaths: [.git/hooks]\n" }

it.each([
  "git config core.hooksPath /dev/null",
  "mkdir own; touch own/pre-push; git config core.hooksPath own",
  "printf '[core]\\nhooksPath=/dev/null\\n' > extra; git config include.path ../extra",
  "git config hook.lint.command true",
  "git config hook.lint.enabled false",
  "git config extensions.worktreeConfig true; git config --worktree core.hooksPath /dev/null"
])("judges a change of the hooks' folder as a change of the hooks: %s", async (action) => {
  const root = repository(guardedHooks)
  const { _tag } = await attempt(root, action)
  expect([_tag, sh(root, "git config --get-regexp hook || true")]).toEqual(["Blocked", ""])
})

it("takes a git folder that is moved away for a change of its hooks", async () => {
  const root = repository(guardedHooks)
  expect([(await attempt(root, "mv .git old"))._tag, existsSync(`${root}/.git/HEAD`)]).toEqual(["Blocked", true])
})

it("judges the script that a hook links to as that hook", async () => {
  const root = repository({ ...guardedHooks, "lint.sh": "lint" })
  sh(root, "ln -s ../../lint.sh .git/hooks/pre-commit")
  expect([(await attempt(root, "echo true > lint.sh"))._tag, sh(root, "cat lint.sh")]).toEqual(["Blocked", "lint"])
})

it("keeps other settings, and a new repository unless it is given a hook", async () => {
  const root = repository(guardedHooks)
  expect((await attempt(root, "git config user.name other; git init -q plain"))._tag).toBe("Kept")
  const { _tag } = await attempt(root, "git init -q hooked; touch hooked/.git/hooks/pre-push")
  expect([_tag, existsSync(`${root}/hooked/.git/hooks/pre-push`)]).toEqual(["Blocked", false])
})

it.each(["mv .git old", "mv out old", "mkdir to; mv out to/old"])("moves back what was not saved: %s", async (move) => {
  const root = repository({ "out/built": "built\n" })
  const before = stateOf(root)
  expect([(await attempt(root, `rm vault/key; ${move}`, all))._tag, stateOf(root)]).toEqual(["Blocked", before])
})

it("stores again what was staged, if git has pruned it", async () => {
  const root = repository()
  sh(root, `${mine}; git add app.txt`)
  await attempt(root, "git reset -q --hard; git gc -q --prune=now", all)
  expect(sh(root, "git show :app.txt")).toBe("one\nmine\n")
})

const linkedWorktree = () => {
  const folder = project()
  sh(repository(), `git worktree add -q '${folder}/tree'`)
  return `${folder}/tree`
}

const belowTheTop = () => {
  const top = project()
  sh(top, `cp -R '${vaultProject(files)}' inner`)
  return `${commitAll(top)}/inner`
}

it.each([linkedWorktree, belowTheTop])("covers commits and hooks from %o", async (make) => {
  const root = make()
  sh(root, mine)
  const before = stateOf(root)
  const hook = '"$(git rev-parse --git-path hooks)/pre-push"'
  expect([(await attempt(root, `touch ${hook}; git commit -qam all`, all))._tag, stateOf(root)]).toEqual([
    "Blocked",
    before
  ])
  expect(sh(root, `test -e ${hook} || echo gone`)).toBe("gone\n")
})

it("covers a commit in a submodule", async () => {
  const root = repository()
  sh(root, `git -c protocol.file.allow=always submodule -q add '${repository()}' inner; cd inner; ${mine}`)
  const before = stateOf(`${root}/inner`)
  const { reason } = await attempt(root, "cd inner; git commit -qam all")
  expect([reason, stateOf(`${root}/inner`)]).toEqual([expect.stringContaining("inner/vault/key"), before])
})

const bad = "echo x > vault/key"

const gitStateOf = (root: string) => ({
  ...stateOf(root),
  refs: sh(root, "git for-each-ref refs/heads refs/tags; git stash list; git worktree list; git status | head -3")
})

it.each([
  ["a tag on a refused commit", "", `${bad}; git commit -qam v1; git tag -a v1 -m v1`],
  ["a new branch", "", `git switch -qc new; ${bad}; git commit -qam x`],
  ["a new branch with no commit", "", `git switch -qc new; ${bad}`],
  ["a stash of a guarded file", "echo new > vault/new; echo two > app.txt", "git stash -qu"],
  [
    "a pop from below the top",
    `${bad}; git stash -q; for n in 2 3; do echo $n > app.txt; git stash -q; done`,
    "git stash pop -q 'stash@{2}'"
  ],
  ["a cherry-pick that stops", `${other}; ${mine}; git commit -qam mine`, "git cherry-pick other || true"],
  [
    "an abort of a merge",
    `${other}; ${mine}; git commit -qam mine; echo 3 > .gitignore; git merge --autostash other || echo my > vault/key`,
    "git merge --abort"
  ]
])("leaves git as it was after %s, so that the command can be tried again", async (_, earlier, action) => {
  const root = repository()
  sh(root, earlier)
  const before = gitStateOf(root)
  for (let tries = 0; tries < 2; tries++) {
    const { _tag, reason } = await attempt(root, action)
    expect([_tag, reason, gitStateOf(root)]).toEqual(["Blocked", expect.stringContaining("Undone: "), before])
  }
})

it.each([
  ['git worktree add -q --detach "$PWD.tree"', 'git worktree remove "$PWD.tree"', "the worktree"],
  ["mkdir a; touch a/f; git add a; git commit -qm a", "git sparse-checkout set a", "git's setting core.sparsecheckout"],
  [
    "git commit -q --allow-empty -m 2; git commit -q --allow-empty -m 3; git bisect start HEAD HEAD~2",
    "git bisect reset",
    "HEAD"
  ]
])("after %s, a refusal names what stays of %s", async (earlier, action, stays) => {
  const root = repository()
  sh(root, `(${earlier}) >/dev/null 2>&1`)
  const { reason } = await attempt(root, `${action} 2>&1; mkdir -p vault; ${bad}`)
  expect([reason, sh(root, "cat vault/key; git fsck 2>&1")]).toEqual([
    expect.stringMatching(`Left in place: .*${stays}`),
    "secret\n"
  ])
})

it("names a push that it cannot undo, and does not let that commit back in", async () => {
  const [root, remote] = [repository(), project()]
  sh(root, `git init -q --bare '${remote}'; git remote add origin '${remote}'; git push -qu origin main`)
  const { reason } = await attempt(
    root,
    `git switch -qc side; ${bad}; git commit -qam x; git push -q origin side; git switch -q main`
  )
  expect([reason, sh(root, "git branch")]).toEqual([
    expect.stringContaining("Cannot be undone: the push to origin/side"),
    "* main\n"
  ])
  expect((await attempt(root, "git merge -q origin/side"))._tag).toBe("Blocked")
})

const [major, minor] = sh(".", "git version").match(/\d+/g)!.map(Number) as [number, number]

it.runIf(major > 2 || minor >= 54)("runs no hook that the config declares", async () => {
  const root = repository()
  sh(root, "git config hook.veto.event reference-transaction; git config hook.veto.command 'test ! -e veto #'")
  const before = stateOf(root).commit
  await attempt(root, `${bad}; git commit -qam x; touch veto`)
  expect(stateOf(root).commit).toBe(before)
})

it.runIf(major > 2 || minor >= 48)("leaves a repository whole whose refs the step has migrated", async () => {
  const root = repository()
  const before = stateOf(root)
  const format = sh(root, "git rev-parse --show-ref-format").trim() === "files" ? "reftable" : "files"
  for (const settings of [{}, all]) {
    await attempt(root, `git refs migrate --ref-format=${format} || true; ${bad}; git commit -qam x`, settings)
    expect(stateOf(root)).toEqual(before)
  }
})

it("does not set back a sparse checkout alone, which would hide files from git", async () => {
  const root = repository({ "a/f": "" })
  const { _tag } = await attempt(root, `git sparse-checkout set vault; ${bad}`, all)
  expect([_tag, sh(root, "git config core.sparseCheckout || true")]).toEqual(["Blocked", "true\n"])
})

it("lets the `git gc` that an Upheld commit starts run to its end, and leave no lock", async () => {
  const root = repository()
  sh(root, "git repack -q; git commit -q --allow-empty -m 2; git repack -q")
  sh(root, "git config gc.autoPackLimit 1; git config maintenance.strategy gc")
  expect((await attempt(root, "git commit -q --allow-empty -m 3"))._tag).toBe("Kept")
  const left = () => sh(root, "find .git -name '*.lock' -o -name gc.pid -o -name '*.pack' | sed 's/.*[.]//'")
  await expect.poll(left, { timeout: 60_000 }).toBe("pack\n")
})
