// Git is asked for its state only if its folder has changed, whichever program has changed it.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { lstatSync, readdirSync } from "node:fs"
import { afterEach, expect, it, vi } from "vitest"
import { findOnPath } from "../../src/internal/pdks/executables.js"
import { readingGit } from "../../src/internal/workspace/git/state/access.js"
import { repositoryAround } from "../../src/internal/workspace/git/state/place.js"
import { readRepository } from "../../src/internal/workspace/git/state/stamp.js"
import { isRecent } from "../../src/internal/workspace/snapshot/tree.js"
import { project, write } from "../support/project.js"
import { once } from "../support/waits.js"
import { repository, sh } from "./support.js"

const stateOf = (root: string, earlier?, base?: string) => {
  const place = earlier?.place ?? repositoryAround(root)!
  const git = readingGit(place, Duration.infinity)
  const isSettled = () =>
    readdirSync(`${root}/.git`, { recursive: true }).every((name) => !isRecent(lstatSync(`${root}/.git/${name}`)))
  return Effect.runPromise(Effect.zipRight(once(isSettled), readRepository(git, place, base, earlier)))
}

afterEach(() => void vi.restoreAllMocks().unstubAllEnvs())

const withBranch = () => {
  const root = repository()
  sh(root, "git branch side; git commit -q --allow-empty -m second")
  return root
}

it("is not asked again while nothing has changed, unless the base is another", async () => {
  const root = withBranch()
  const first = await stateOf(root)
  const marked = { ...first, state: { ...first.state, head: "remembered" } }
  expect((await stateOf(root, marked)).state.head).toBe("remembered")
  expect((await stateOf(root, marked, "side")).state.base).toBe(first.state.refs["refs/heads/side"])
})

it("is asked for its settings only if a file of them has changed, the user's too", async () => {
  const root = repository()
  vi.stubEnv("GIT_CONFIG_GLOBAL", `${root}/user-config`)
  const first = await stateOf(root)
  const marked = { ...first, state: { ...first.state, settings: ["remembered"] } }
  expect((await stateOf(root, marked)).state.settings).toEqual(["remembered"])
  sh(root, "git config --file user-config core.hooksPath elsewhere")
  expect((await stateOf(root, marked)).state.settings.join()).toContain("elsewhere")
})

it("is asked for its settings if a variable turns a file of them on", async () => {
  const root = repository()
  sh(root, "git config --file system-config core.hooksPath elsewhere")
  vi.stubEnv("GIT_CONFIG_SYSTEM", `${root}/system-config`).stubEnv("GIT_CONFIG_NOSYSTEM", "1")
  const first = await stateOf(root)
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "0")
  expect((await stateOf(root, first)).state.settings.join()).toContain("elsewhere")
})

it("is asked for its settings if the system's file has changed beside a git that PATH has a link to", async () => {
  const [root, tools] = [repository(), project({ "own/etc/gitconfig": "" })]
  const script = `#!/bin/sh\nGIT_CONFIG_NOSYSTEM=0 GIT_CONFIG_SYSTEM='${tools}/own/etc/gitconfig' exec '${findOnPath("git")}' "$@"`
  write(tools, { "own/bin/git": script })
  sh(tools, "chmod +x own/bin/git; mkdir bin; ln -s ../own/bin/git bin/git")
  vi.stubEnv("PATH", `${tools}/bin:${process.env.PATH}`).stubEnv("GIT_CONFIG_SYSTEM", undefined)
  const first = await stateOf(root)
  write(tools, { "own/etc/gitconfig": "[core]\nhooksPath = elsewhere\n" })
  expect((await stateOf(root, first)).state.settings.join()).toContain("elsewhere")
})

it("is asked for its settings if it has been pointed at those of another folder", async () => {
  const root = repository()
  const first = await stateOf(root)
  sh(root, "cp -R .git twin; git config -f twin/config core.hooksPath elsewhere; echo ../twin > .git/commondir")
  expect((await stateOf(root, first)).state.settings.join()).toContain("elsewhere")
})

it("has no stamp while a file is so new that another change could leave the same times", async () => {
  const place = repositoryAround(repository())!
  vi.spyOn(Date, "now").mockReturnValue(lstatSync(`${place.gitFolder}/index`).ctimeMs)
  const reading = readRepository(readingGit(place, Duration.infinity), place, undefined, undefined)
  expect((await Effect.runPromise(reading)).stamp).toBeUndefined()
})

const inPlace = "git rev-parse main > .git/refs/heads/side; touch -t 202001010000 .git/refs/heads/side"
const inPack = 'sed "s/$(git rev-parse side)/$(git rev-parse main)/" .git/packed-refs > new; cat new > .git/packed-refs'

it.skipIf(process.env.GIT_DEFAULT_REF_FORMAT === "reftable").each([
  ["a ref written in place", "touch -t 202001010000 .git/refs/heads/side", inPlace],
  ["a packed ref written in place", "git pack-refs --all", inPack],
  ["a ref behind a linked folder", "mv .git/refs .git/elsewhere; ln -s elsewhere .git/refs", inPlace],
  ["a new ref in a new folder", "true", "mkdir .git/refs/heads/a; git rev-parse main > .git/refs/heads/a/b"],
  ["a deleted ref", "true", "rm .git/refs/heads/side"],
  ["a HEAD written in place", "true", "echo 'ref: refs/heads/side' > .git/HEAD"],
  ["a change to the index alone", "true", "git rm -q --cached app.txt"],
  ["a dropped stash entry", "for n in 2 3; do echo $n > app.txt; git stash -q; done", "git reflog delete stash@{1}"],
  ["another worktree's new HEAD", "git worktree add -q --detach out/w", "git -C out/w switch -q --detach side"],
  ["a setting", "true", "git config core.hooksPath elsewhere"],
  ["a worktree's setting", "git config extensions.worktreeConfig true", "git config --worktree core.hooksPath a"],
  [
    "a setting moved to a file that git does not read",
    "cp .git/config plain; git config a.b c",
    "printf %s \"$(cat plain)\" > .git/config; printf '[a]\\n\\tb = c\\n\\n' > .git/config.worktree"
  ],
  ["an included setting", "touch more; git config include.path ../more", "git config --file more core.hooksPath a"]
])("shows %s", async (_, setUp, change) => {
  const root = withBranch()
  sh(root, setUp)
  const earlier = await stateOf(root)
  sh(root, change)
  const { state } = await stateOf(root, earlier)
  expect(state).not.toEqual(earlier.state)
  expect(state).toEqual((await stateOf(root)).state)
})
