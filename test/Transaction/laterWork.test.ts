// Between a step and its undo, a person may have put anything in the place of the step's files.
import * as Effect from "effect/Effect"
import { readdirSync } from "node:fs"
import { expect, it } from "vitest"
import * as History from "../../src/History.js"
import { moveBack } from "../../src/internal/workspace/snapshot/rewrite.js"
import { rootArea } from "../../src/internal/workspace/steps/restore.js"
import { linked, project } from "../support/project.js"
import { attempt, exists, read, repository, sh } from "./support.js"

const undo = (repoRoot: string, options = {}) => Effect.runPromise(Effect.merge(History.undo({ repoRoot, ...options })))

it("keeps a person's file in a folder that the step made", async () => {
  const root = repository()
  await attempt(root, "mkdir made; touch made/agent")
  sh(root, "touch made/mine")
  await undo(root)
  expect(readdirSync(`${root}/made`)).toEqual(["mine"])
})

it.each([
  ["removes", "echo same > sub/new", { new: "same\n" }],
  ["writes", "rm sub/old", {}]
])("%s no file through a link that has replaced its folder", async (_, command, outside) => {
  const [root, elsewhere] = [repository({ "sub/old": "old", "sub/other": "" }), project(outside)]
  await attempt(root, command)
  sh(root, `rm -r sub; ln -s '${elsewhere}' sub`)
  expect(await undo(root, { force: true })).toMatchObject({ restored: [], removed: [] })
  expect(readdirSync(elsewhere)).toEqual(Object.keys(outside))
})

it("moves nothing back onto a file that is there", () => {
  const root = project({ moved: "moved", place: "mine" })
  expect([moveBack(rootArea(root), "moved", "place"), read(root, "place")]).toEqual([false, "mine"])
})

it.each([
  ["moved", "link/place"],
  ["link/theirs", "place"]
])("does not move %s back to %s, through a link", (from, to) => {
  const elsewhere = project({ theirs: "" })
  const root = linked(project({ moved: "" }), { link: elsewhere })
  expect([moveBack(rootArea(root), from, to), readdirSync(elsewhere)]).toEqual([false, ["theirs"]])
})

it("does not put back a database's journal alone", async () => {
  const root = repository({ ".gitignore": "dev.db*\n.polydeukes/\n", "dev.db": "old", "dev.db-wal": "rows" })
  await attempt(root, "echo two > app.txt; echo rows >> dev.db; rm dev.db-wal")
  await undo(root)
  expect([read(root, "app.txt"), exists(root, "dev.db-wal")]).toEqual(["one\n", false])
})

it("leaves all of git once a branch of the step has moved on", async () => {
  const root = repository()
  await attempt(root, "git switch -qc work; echo two > app.txt; git commit -qam two")
  sh(root, "git commit -q --allow-empty -m mine")
  await undo(root)
  expect(sh(root, "git branch --show-current; git log -1 --format=%s")).toBe("work\nmine\n")
})
