// In a tree of more than 2,000 entries, a list of stamps lets a scan skip the folders in which nothing has changed.
import * as Effect from "effect/Effect"
import fs, { lstatSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest"
import * as History from "../../src/History.js"
import { isRecent } from "../../src/internal/workspace/snapshot/tree.js"
import { readCache } from "../../src/internal/workspace/store/cache.js"
import { homeOf } from "../../src/internal/workspace/store/home.js"
import * as Rules from "../../src/Rules.js"
import { commitAll, write } from "../support/project.js"
import { once } from "../support/waits.js"
import { attempt, exists, read, repository, sh, store } from "./support.js"

const config = (...readOnly: Array<string>) => ({
  "polydeukes.config.yaml": Rules.toConfig([
    Rules.readOnly(["*/deep/fixed/**", ...readOnly], { id: "fixed" }),
    Rules.forbidText({ in: ["**/*.txt"], pattern: "TO[D]O", id: "no-todo" })
  ])
})

const changes = {
  "an edit that keeps the size and the mtime": "printf new > a; touch -t 202001010000 a",
  "a new mode": "chmod +x a",
  "a new file": "touch b",
  "a deleted file": "rm a",
  "a file replaced by a link": "rm a; ln -s elsewhere a"
}

// Each test has a folder of its own, so that the stamps of that folder still hold when the test begins.
const ownFolders = [...Object.keys(changes).map((_, index) => `case-${index}`), "person", "later", "linking", "racy"]

const largeRepository = async () => {
  const root = repository({
    ...config(),
    ...Object.fromEntries(Array.from({ length: 2100 }, (_, index) => [`many/${index % 10}/${index}`, ""])),
    ...Object.fromEntries(ownFolders.map((name) => [`${name}/deep/fixed/a`, "old"])),
    "person/deep/notes": "first",
    "later/deep/free": "old",
    "ignoring/.gitignore": "drafts/\n",
    "ignoring/deep/drafts/a.txt": "old",
    "forced/deep/out/a.txt": "old",
    "forced/deep/out/b.txt": "old"
  })
  sh(root, "touch -t 202001010000 case-*/deep/fixed/a; git add -f forced/deep/out/a.txt; git commit -qm forced")
  sh(root, "ln -s ../../../app.txt linking/deep/fixed/link; mkdir -p nested/deep/fixed; touch nested/deep/fixed/a")
  commitAll(`${root}/nested/deep`)
  await Effect.runPromise(once(() => !isRecent(lstatSync(`${root}/nested/deep/.git`))))
  await attempt(root, "true")
  return root
}

describe("a tree with stamps", () => {
  let root: string
  beforeAll(async () => {
    root = await largeRepository()
    expect(readCache(homeOf(root, store), Infinity)).toMatchObject({ stamps: [expect.anything(), expect.anything()] })
  })

  const verdictOf = async (command: string) => (await attempt(root, command))._tag

  it.each(Object.entries(changes).map(([name, command], index) => [name, command, `case-${index}/deep/fixed`]))(
    "shows and undoes %s",
    async (_, command, folder) => {
      expect(await verdictOf(`cd ${folder}; ${command}`)).toBe("Blocked")
      expect([read(root, `${folder}/a`), sh(root, `git status --porcelain ${folder}`)]).toEqual(["old", ""])
    }
  )

  it("goes back to what a person saved between two steps, and not to the older copy", async () => {
    write(root, { "person/deep/notes": "their", "person/deep/fixed/a": "own" })
    expect(await verdictOf("echo x > person/deep/fixed/a")).toBe("Blocked")
    const { id } = await attempt(root, "echo agent > person/deep/notes")
    await Effect.runPromise(History.undo({ repoRoot: root, id }))
    expect([read(root, "person/deep/fixed/a"), read(root, "person/deep/notes")]).toEqual(["own", "their"])
  })

  it("judges an unchanged folder once a .gitignore above it no longer ignores it", async () => {
    write(root, { "ignoring/.gitignore": "" })
    expect(await verdictOf("echo TODO > ignoring/deep/drafts/a.txt")).toBe("Blocked")
    expect(read(root, "ignoring/deep/drafts/a.txt")).toBe("old")
  })

  it("judges the tracked files of an ignored folder, also one that a person has added since", async () => {
    expect(await verdictOf("echo TODO > forced/deep/out/a.txt")).toBe("Blocked")
    await Effect.runPromise(once(() => !isRecent(lstatSync(`${root}/forced/deep/out`))))
    sh(root, "git add -f forced/deep/out/b.txt")
    expect(await verdictOf("echo TODO > forced/deep/out/b.txt")).toBe("Blocked")
    expect([read(root, "forced/deep/out/a.txt"), read(root, "forced/deep/out/b.txt")]).toEqual(["old", "old"])
  })

  it("guards the target of a link, and the index of a repository, in unchanged folders", async () => {
    expect([await verdictOf("echo x > app.txt"), read(root, "app.txt")]).toEqual(["Blocked", "one\n"])
    expect(await verdictOf("git -C nested/deep rm -q --cached fixed/a")).toBe("Blocked")
  })

  it("does not skip a file that was saved so lately that another change could leave the same times", async () => {
    const [later, realStats] = [Date.now() + 600_000, fs.lstatSync]
    const spy = vi.spyOn(fs, "lstatSync").mockImplementation((path, options) => {
      const stats = realStats(path, options)
      return String(path).endsWith("racy/deep/fixed/a")
        ? Object.assign(stats!, { ctimeMs: later, mtimeMs: later })
        : stats
    })
    syncBuiltinESMExports()
    onTestFinished(() => {
      spy.mockRestore()
      syncBuiltinESMExports()
    })
    expect((await attempt(await largeRepository(), "printf new > racy/deep/fixed/a"))._tag).toBe("Blocked")
  })

  it("holds an unchanged folder to a new config", async () => {
    const other = await largeRepository()
    write(other, config("later/deep/free", "forced/deep/out/b.txt"))
    expect((await attempt(other, "rm later/deep/free forced/deep/out/b.txt"))._tag).toBe("Blocked")
    expect([exists(other, "later/deep/free"), exists(other, "forced/deep/out/b.txt")]).toEqual([true, true])
  })
})
