import { afterEach, expect, vi } from "@effect/vitest"
import { Duration } from "effect"
import { readingGit } from "../../../../src/internal/workspace/git/state/access.js"
import { repositoryAt } from "../../../../src/internal/workspace/git/state/place.js"
import { readSettings } from "../../../../src/internal/workspace/git/state/read.js"
import { writeGitChanges } from "../../../../src/internal/workspace/git/state/write.js"
import { commitAll, git, project } from "../../../support/project.js"
import { test } from "./support.js"

afterEach(() => vi.unstubAllEnvs())

test("the user's own settings, which may hold secrets, stay out of a repository's state", function* () {
  const place = repositoryAt(commitAll(project()))!
  const home = project({ config: "[http]\nextraHeader = made-up-token\n[core]\nhooksPath = my-hooks\n" })
  vi.stubEnv("GIT_CONFIG_GLOBAL", `${home}/config`)
  const settings = (yield* readSettings(readingGit(place, Duration.infinity), place)).join()
  expect([settings.includes("my-hooks"), settings.includes("made-up-token")]).toEqual([true, false])
})

test("an undo neither deletes nor sets a branch that has moved since it was read", function* () {
  const root = commitAll(commitAll(commitAll(project())))
  const [first, read] = ["HEAD~2", "HEAD~"].map((revision) => git(root, "rev-parse", revision).trim())
  git(root, "branch", "topic")
  const place = repositoryAt(root)!
  const changes = ["", first].map((to) => ({ place, kind: "ref", name: "refs/heads/topic", from: read, to }) as const)
  expect((yield* writeGitChanges(place, changes, Duration.infinity)).size).toBe(2)
  expect(git(root, "rev-parse", "topic")).toBe(git(root, "rev-parse", "main"))
})
