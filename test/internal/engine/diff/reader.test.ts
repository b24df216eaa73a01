import { expect, it } from "vitest"
import { readDiff } from "../../../../src/internal/engine/diff/reader.js"
import { unlessTooLarge } from "../../../../src/internal/engine/runtime/tooLarge.js"
import { newFileDiff } from "../../../support/calls.js"

const changesOf = (text: string) =>
  readDiff(text).toolCalls.map(({ name, args, fileChange: change }) =>
    change ? { ...change, postLines: undefined } : [name, args.file_path]
  )

const edit = (path: string) => `--- ${path}\t2030-01-01\n+++ ${path}\t2030-01-02\n@@ -1 +1 @@\n-x\n+y\n`
const pair = (from: string, to: string) => `--- ${from}\n+++ ${to}\n@@ -1 +1 @@\n-x\n+y\n`
const edited = (path: string) => ({ kind: "modify", path, pre: "x", post: "y" })
const touched = (path: string) => ({ kind: "modify", path, pre: "", post: "" })

it.each([
  ["one prefix, and files with no git header", edit("i/m") + pair("a/b/n", "b/b/n"), [edited("i/m"), edited("b/n")]],
  ["patches joined with a BOM each", `\uFEFF${edit("m")}\uFEFF${edit("n")}`, [edited("m"), edited("n")]],
  ["lines added past a hunk's counts", `${edit("m")}+z\n@@ ... @@\n-z\n+w\n`, [{ ...edited("m"), post: "y\nz\nw" }]],
  ["a folder that could be a prefix", edit("b/n"), [edited("n"), edited("b/n")]],
  ["a backup as the old side", pair("s/m.orig", "s/m"), [edited("s/m")]],
  ["two files, of which either could change", pair("s/m", "s/m.new"), [edited("s/m"), edited("s/m.new")]],
  [
    "a plain patch after a header with no hunk",
    `diff --git a/m b/m\nold mode 100644\nnew mode 100755\n${edit("n")}`,
    [touched("m"), edited("n")]
  ],
  [
    "a mode line after a hunk",
    `${edit("m")}deleted file mode 100644\n${pair("n", "/dev/null").replace("+1 @@\n-x\n+y", "+0,0 @@\n-x")}`,
    [edited("m"), { kind: "delete", path: "n", pre: "x" }]
  ],
  ["prose around a patch", `Here it is, see docs/a.md:\n\n${edit("m")}\nThanks.\nme@example.com\n`, [edited("m")]],
  ["a name that ends in a space", "diff --git a/m  b/m \n--- a/m \t\n+++ b/m \t\n", [touched("m ")]],
  [
    "a binary name with 'and'",
    "diff --git a/x and b/x and\nBinary files a/x and and b/x and differ",
    [["staged-write", "x and"]]
  ],
  [
    "a move from a folder a to a folder b",
    "diff --git a/a/m b/b/m\nrename from a/m\nrename to b/m\n",
    [{ kind: "delete", path: "a/m" }, touched("b/m")]
  ],
  [
    "a header inside a hunk, and the CR of a line",
    "--- m\n+++ m\n@@ -1,2 +1,2 @@\n--- n\n\n\\ note\n+++ n\r\n",
    [{ kind: "modify", path: "m", pre: "-- n", post: "++ n\r" }]
  ],
  ["a change of mode", "diff --git a/m n b/m n\nold mode 100644\nnew mode 100755", [touched("m n")]],
  ["a copy", "diff --git a/m b/long\ncopy from m\ncopy to long\n", [touched("long")]],
  ["a quoted header", 'diff --git "a/\\303\\251\\a" "b/\\303\\251\\a"\n', [touched("é\x07")]],
  ["an empty file", "diff --git a/m b/m\ndeleted file mode 100644\n", [{ kind: "delete", path: "m", pre: "" }]],
  ["a binary file", "diff --git a/m b/m\nBinary files a/m and /dev/null differ\n", [["staged-delete", "m"]]],
  [
    "a binary rename",
    "diff --git a/a/m b/n\nrename from a/m\nrename to n\nGIT binary patch\n",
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
  [`${edit("m")}Binary files a/n and b/n differ`, "a file block names no path in a git header: Binary files a/n"],
  ["diff --git a/m b/m\nBinary files a/n and b/n differ", "a file block names no path in a git header"],
  [`${edit("m")}Nur in b/src: n`, "a changed file is named without its lines: Nur in b/src: n"],
  [`${edit("m")}\u001b[1m+++ b/n`, "a part of the patch is indented, quoted or coloured: +++ b/n"],
  [`From ${"0".repeat(40)} x\n\n  +++ b/n\n${edit("m")}`, "a part of the patch is indented"],
  [`Subject: x\nContent-Transfer-Encoding: quoted-printable\n\n---\n${edit("m")}`, "the mail is encoded"],
  [`${edit("m")}1c1\n< x`, "a part of the patch is no unified diff: 1c1"],
  [pair("old/m", "new/m"), "cannot tell the prefix from the path in old/m and new/m"],
  ["diff --git a/../old/m b/../old/m\ndeleted file mode 100644", "cannot tell the prefix from the path"],
  [`diff --git a/m b/n\nrename from m\nrename to n \n`, "a file header has stray blanks"],
  [pair("a/m ", "b/m "), 'a file header has stray blanks, as after pasting: "--- a/m "'],
  [`rename from m\nrename to n\n${edit("o")}`, "the '---' and '+++' lines name other files than m and n"],
  [pair("a/m", "/dev/null"), "a deleted file gains lines: y"],
  [newFileDiff("m").replaceAll("\n", "\r"), "a file header holds a carriage return"],
  [newFileDiff("m").replaceAll("\n", "\r\r\n"), "a file header holds a carriage return"]
])("refuses %j", (text, reason) => expect(() => readDiff(text)).toThrow(`unified diff: ${reason}`))

it("numbers each added line as the new file does", () => {
  const hunks = "@@ -3,3 +3,4 @@\n keep\n-old\n+one\n\\ note\n keep\n+two\n@@ -40,0 +42 @@\n+three\n"
  const { post, postLines } = readDiff(`--- a/m\n+++ b/m\n${hunks}`).toolCalls[0].fileChange
  expect([post, Array.from(postLines)]).toEqual(["one\ntwo\nthree", [4, 6, 42]])
})

it("keeps every line of a long hunk, and asks for the deadline on the way", () => {
  const added = Array.from({ length: 10_000 }, (_, i) => String(i))
  const patch = `--- /dev/null\n+++ b/m\n@@ -0,0 +1,10000 @@\n+${added.join("\n+")}\n`
  const { post, postLines } = readDiff(patch).toolCalls[0].fileChange
  expect([post, postLines.length, postLines[9999]]).toEqual([added.join("\n"), 10_000, 10_000])
  const expire = () => expect.unreachable("expired")
  expect(() => readDiff(patch.slice(0, -100), expire)).toThrow("expired")
})

it("refuses more files than would fit in memory", () =>
  expect(unlessTooLarge(() => readDiff("diff --git a b\n".repeat(250_001))).kind).toBe("TooLarge"))
