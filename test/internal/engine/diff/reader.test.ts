import { expect, it } from "vitest"
import { readDiff } from "../../../../src/internal/engine/diff/reader.js"
import { newFileDiff } from "../../../support/calls.js"

const changesOf = (text: string) =>
  readDiff(text).toolCalls.map(({ name, args, fileChange: change }) =>
    change ? { ...change, postLines: undefined } : [name, args.file_path]
  )

const edit = (path: string) => `--- ${path}\t2030-01-01\n+++ ${path}\t2030-01-02\n@@ -1 +1 @@\n-x\n+y\n`
const edited = (path: string) => ({ kind: "modify", path, pre: "x", post: "y" })
const touched = (path: string) => ({ kind: "modify", path, pre: "", post: "" })

it.each([
  ["one prefix, and files with no git header", edit("i/m") + edit("b/b/n"), [edited("i/m"), edited("b/n")]],
  ["patches joined with a BOM each", `\uFEFF${edit("m")}\uFEFF${edit("n")}`, [edited("m"), edited("n")]],
  ["lines past a hunk's counts", `${edit("m")}+z\n@@ broken\n-z\n`, [edited("m")]],
  [
    "a header inside a hunk, and the CR of a line",
    "--- m\n+++ m\n@@ -1,2 +1,2 @@\n--- n\n\n\\ note\n+++ n\r\n",
    [{ kind: "modify", path: "m", pre: "-- n", post: "++ n\r" }]
  ],
  ["a change of mode", "diff --git a/m n b/m n\nold mode 100644\nnew mode 100755", [touched("m n")]],
  ["a copy", "diff --git a/m b/long\ncopy from m\ncopy to long\n", [touched("long")]],
  ["a quoted header", 'diff --git "a/\\303\\251\\a" "b/\\303\\251\\a"\n', [touched("éa")]],
  ["an empty file", "diff --git a/m b/m\ndeleted file mode 100644\n", [{ kind: "delete", path: "m", pre: "" }]],
  ["a binary file", "diff --git a/m b/m\nBinary files a/m and /dev/null differ\n", [["staged-delete", "m"]]],
  [
    "a binary rename",
    "diff --git a/m b/n\nrename from a/m\nrename to n\nGIT binary patch\n",
    [{ kind: "delete", path: "a/m" }, touched("n")]
  ]
])("reads %s", (_, text, changes) => expect(changesOf(text)).toEqual(changes))

it.each([
  ["diff --cc m", "combined diffs are not translatable: diff --cc m"],
  ["+++ m", "'+++' line with no '---' partner: +++ m"],
  ["--- m\n@@ -1 +1 @@", "hunk with no file header: @@ -1 +1 @@"],
  ["--- m\n+++ m\n@@ -0,0 +1 @@\n x", "unknown hunk line:  x"],
  ["--- m\n+++ m\n@@ -1 +1 @@\n-x\n", "hunk ends before its declared lines"],
  ["--- /dev/null", "'---' line with no '+++' partner: null"],
  ["diff --git m", "a file block names no path"],
  [newFileDiff("m").replaceAll("\n", "\r"), "a file header holds a carriage return"],
  [newFileDiff("m").replaceAll("\n", "\r\r\n"), "a file header holds a carriage return"]
])("refuses %j", (text, reason) => expect(() => readDiff(text)).toThrow(`unified diff: ${reason}`))

it("numbers each added line as the new file does", () => {
  const hunks = "@@ -3,3 +3,4 @@\n keep\n-old\n+one\n\\ note\n keep\n+two\n@@ -40,0 +42 @@\n+three\n"
  const { post, postLines } = readDiff(`--- a/m\n+++ b/m\n${hunks}`).toolCalls[0].fileChange
  expect([post, Array.from(postLines)]).toEqual(["one\ntwo\nthree", [4, 6, 42]])
})
