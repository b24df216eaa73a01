import { existsSync } from "node:fs"
import { expect, it } from "vitest"
import { stateOf } from "../commands/snapshot.js"
import { commitAll, project, vaultProject } from "../support/project.js"
import { attempt, files, repository, sh } from "./support.js"

const mine = "echo mine >> vault/key; echo mine >> app.txt"
const other = "git switch -qc other; echo other > vault/key; git commit -qam other; git switch -q main"

it.each([
  ["a commit of the person's edit", mine, "git commit -qam all"],
  ["the same with HEAD detached", `git switch -q --detach; ${mine}`, "git commit -qam all"],
  ["the same on a new branch", mine, "git switch -qc new; git commit -qam all"],
  ["a commit on a branch that is left again", "", other],
  ["a first commit", "git update-ref -d refs/heads/main", "git commit -qm first"],
  ["a hard reset", `${mine}; git add app.txt`, "git reset -q --hard"],
  ["a switch", other, "git switch -q other"],
  ["a merge that stops at a conflict", `${other}; ${mine}; git commit -qam mine`, "git merge other || true"]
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
  await attempt(root, "git stash pop -q; git branch -D old; git branch new; git commit -qam refused")
  expect([sh(root, "git stash list"), sh(root, "git branch")]).toEqual([stash, "* main\n  new\n  old\n"])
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
  "git config extensions.worktreeConfig true; git config --worktree core.hooksPath /dev/null"
])("judges a change of the hooks' folder as a change of the hooks: %s", async (action) => {
  const root = repository(guardedHooks)
  const { _tag } = await attempt(root, action)
  expect([_tag, sh(root, "git config core.hooksPath || true")]).toEqual(["Blocked", ""])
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
  expect([(await attempt(root, `rm vault/key; ${move}`))._tag, stateOf(root)]).toEqual(["Blocked", before])
})

it("stores again what was staged, if git has pruned it", async () => {
  const root = repository()
  sh(root, `${mine}; git add app.txt`)
  await attempt(root, "git reset -q --hard; git gc -q --prune=now")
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
  expect([(await attempt(root, `touch ${hook}; git commit -qam all`))._tag, stateOf(root)]).toEqual(["Blocked", before])
  expect(sh(root, `test -e ${hook} || echo gone`)).toBe("gone\n")
})

it("covers a commit in a submodule", async () => {
  const root = repository()
  sh(root, `git -c protocol.file.allow=always submodule -q add '${repository()}' inner; cd inner; ${mine}`)
  const before = stateOf(`${root}/inner`)
  const { reason } = await attempt(root, "cd inner; git commit -qam all")
  expect([reason, stateOf(`${root}/inner`)]).toEqual([expect.stringContaining("inner/vault/key"), before])
})
