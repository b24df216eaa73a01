// A search for secret files leaves notes on each folder for the next process. They must never hide such a file.
import * as Effect from "effect/Effect"
import { lstatSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { beforeAll, expect, it } from "vitest"
import { makeFinder } from "../../../src/internal/engine/secrets/finder.js"
import { homeOf } from "../../../src/internal/workspace/store/home.js"
import { searchNotesFor } from "../../../src/internal/workspace/store/searchNotes.js"
import { project, write } from "../../support/project.js"
import { once } from "../../support/waits.js"

const folders = Object.fromEntries(Array.from({ length: 210 }, (_, index) => [`many/${index}/a`, ""]))

const [grown, reconfigured, damaged] = [1, 2, 3].map(() =>
  project({ ...folders, "old/deep/.env": "old", "keys/deep/a.key": "key" })
)

/** Each call stands for a new process, under a config that wants the files with this ending. */
const search = (root: string, ending: string) =>
  Object.fromEntries(
    makeFinder(root, (path) => path.endsWith(ending), true, searchNotesFor(root, Buffer.from(ending))).texts()
  )

const notesOf = (root: string) => `${homeOf(root, undefined)}/folders`

beforeAll(async () => {
  // A folder is noted only once its time is two seconds old.
  await Effect.runPromise(once(() => Date.now() - lstatSync(`${damaged}/keys/deep`).ctimeMs > 2100))
  for (const root of [grown, reconfigured, damaged]) {
    mkdirSync(homeOf(root, undefined), { recursive: true })
    search(root, ".env")
    expect(searchNotesFor(root, Buffer.from(".env")).read()).toContain("old/deep/.env")
  }
})

it("finds a new secret file in a noted folder, and the new text of a noted one", () => {
  write(grown, { "many/7/.env": "added", "many/8/new/.env": "below", "old/deep/.env": "new" })
  expect(search(grown, ".env")).toEqual({ "many/7/.env": "added", "many/8/new/.env": "below", "old/deep/.env": "new" })
})

it("uses no notes that were made under another config", () => {
  expect(search(reconfigured, ".key")).toEqual({ "keys/deep/a.key": "key" })
})

it("uses no notes that are damaged, and keeps its own private", () => {
  writeFileSync(notesOf(damaged), readFileSync(notesOf(damaged), "utf8").replace('"old/deep/.env"', ""))
  expect([search(damaged, ".env"), statSync(notesOf(damaged)).mode & 0o777]).toEqual([
    { "old/deep/.env": "old" },
    0o600
  ])
})
