// Files whose text a patch leaves out, in the patches that git really prints.
import { spawnSync } from "node:child_process"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import * as Rules from "../../../../src/internal/engine/recipes/recipes.js"
import { commitAll, git, project, write } from "../../../support/project.js"
import { checkIn, rule, source } from "../support.js"

const disciplines = [
  Rules.readOnly(["art/**"], { id: "read-only" }),
  Rules.appendOnly(["shots/**"], { id: "append-only" }),
  Rules.noDelete(["keep/**"], { id: "no-delete" }),
  Rules.forbidText(["src/**"], "secret", { id: "text" }),
  Rules.requires(["icons/*.png"], ["icons/*.ico"], { id: "requires" }),
  rule(
    { x: source("post", { op: "matches", re: "^licence" }) },
    { op: "nonEmpty", of: "x" },
    {
      scope: { source: "target.path", include: ["^headed/"] }
    }
  )
]
const config = { "polydeukes.config.json": { disciplines } }
const files = {
  "art/a.png": "\0a",
  "shots/a.png": "\0b",
  "keep/a.png": "\0c",
  "src/was.ts": "\0d",
  "src/old.ts": "an old secret\n",
  "lib/x.ts": "one\nsecret\n",
  "lib/y.ts": "harmless\n"
}

const brokenIn = (root: string, diff: string) =>
  checkIn(root, { diff }).findings.map(({ rule: id, line }) => (line ? `${id}:${line}` : id))

it.each([
  ["a read-only binary file", { "art/a.png": "\0" }, [], ["read-only"]],
  ["a changed one under append-only", { "shots/a.png": "\0" }, [], ["append-only"]],
  ["a new one under append-only", { "shots/b.png": "\0" }, [], []],
  ["a deleted one", {}, ["keep/a.png"], ["no-delete"]],
  ["a changed one that may not be deleted", { "keep/a.png": "\0" }, [], []],
  ["one that requires another", { "icons/a.png": "\0" }, [], ["requires"]],
  ["one with the one that it requires", { "icons/a.png": "\0", "icons/a.ico": "\0\0" }, [], []],
  ["one under rules about text", { "src/a.png": "\0secret", "headed/a.png": "\0" }, [], []],
  ["one that becomes text", { "src/was.ts": "\nsecret\n" }, [], ["text:2"]],
  ["text that an attribute hides", { ".gitattributes": "*.ts -diff\n", "src/n.ts": "secret\n" }, [], ["text:1"]],
  ["forbidden text moved into a scope", { "src/x.ts": files["lib/x.ts"] }, ["lib/x.ts"], ["text:2"]],
  ["other text moved into it", { "src/y.ts": files["lib/y.ts"] }, ["lib/y.ts"], []],
  ["a move within it", { "src/new.ts": files["src/old.ts"] }, ["src/old.ts"], []],
  ["a copy within it", { "src/new.ts": files["src/old.ts"] }, [], ["text:1"]]
])("judges %s", (_, written, removed, broken) => {
  const root = commitAll(project({ ...config, ...files }))
  write(root, written)
  for (const path of removed) rmSync(join(root, path))
  git(root, "add", "--all")
  expect(brokenIn(root, git(root, "diff", "--cached", "-C", "-C"))).toEqual(broken)
  expect(brokenIn(root, git(root, "diff", "--cached", "-C", "-C", "--binary"))).toEqual(broken)
})

it("reads a moved file in its old place until the patch is applied", () => {
  const diff = "diff --git a/lib/x.ts b/src/x.ts\nrename from lib/x.ts\nrename to src/x.ts\n"
  expect(brokenIn(project({ ...config, ...files }), diff)).toEqual(["text:2"])
})

it.each([
  ["a new file", "old", "new", {}, { "art/b.txt": "b\n" }],
  ["a deleted file", "a", "b", { "art/a.png": "\0a" }, {}],
  ["one in folders of any name", "proj.orig", "proj", {}, { "src/n.ts": "secret\n", top: "" }],
  ["one in deep folders", "x/1/proj", "x/2/proj", { "keep/a.png": "\0c" }, {}],
  ["a moved file", "v1", "v2", { "lib/x.ts": "x\n" }, { "art/x.ts": "x\n" }]
])("refuses git diff --no-index of %s", (_, from, to, before, after) => {
  const cwd = project()
  write(join(cwd, from), { same: "", ...before })
  write(join(cwd, to), { same: "", ...after })
  const diff = spawnSync("git", ["diff", "--no-index", from, to], { cwd, encoding: "utf8" }).stdout
  expect(checkIn(project({ ...config, ...files }), { diff }).reason).toContain("under a prefix")
})

it("upholds the removal of a folder that repeats the root's names, unless a rule could then be broken", () => {
  const root = commitAll(project({ ...config, ...files, "old/src/x.ts": "x\n", "old/keep/a": "a\n" }))
  git(root, "rm", "--quiet", "-r", "old")
  expect(checkIn(root, { diff: git(root, "diff", "--cached", "--", "old/src") })._tag).toBe("Upheld")
  expect(checkIn(root, { diff: git(root, "diff", "--cached") }).reason).toContain("seems to be keep/a under a prefix")
})

it.each([
  ["a binary file that becomes text", { "src/was.ts": `${"filler é\n".repeat(99)}secret\n` }, ["text:100"]],
  ["text that an attribute hides", { ".gitattributes": "*.ts -diff\n", "src/n.ts": "secret\n" }, ["text:1"]],
  ["a file that stays binary", { "src/was.ts": "\0secret\n" }, []]
])("reads %s from a --binary patch that is yet to be applied", (_, written, broken) => {
  const made = commitAll(project(files))
  write(made, written)
  git(made, "add", "--all")
  const diff = git(made, "diff", "--cached", "--binary")
  const root = project({ ...config, ...files })
  expect([brokenIn(root, diff), brokenIn(root, diff.replaceAll("\n", "\r\n"))]).toEqual([broken, broken])
})

it.each(["vault", "my vault", "app/(admin)", "a=b,c"])("blocks a binary file under %s, and names it", (entry) => {
  const path = `${entry}/a.png`
  const diff = `diff --git a/${path} b/${path}\nBinary files a/${path} and b/${path} differ\n`
  const root = project({ "polydeukes.config.json": { protectedPaths: [entry] } })
  expect(checkIn(root, { diff }).findings).toMatchObject([{ rule: "self-mod", level: "block", path }])
})

it("judges a new folder that repeats the root's names, and refuses a bare name beside it", () => {
  const root = project({ ...config, ...files, Makefile: "" })
  const diff = "--- /dev/null\n+++ b/example/src/old.ts\n@@ -0,0 +1 @@\n+secret\n"
  expect(checkIn(root, { diff: `Thanks\n${diff}` })._tag).toBe("Upheld")
  expect(checkIn(root, { diff: `Makefile\n${diff}` }).reason).toContain("named without its lines: Makefile")
})
