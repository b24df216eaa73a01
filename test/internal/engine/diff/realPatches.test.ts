// The reader's rule, held against what git and diff really print: a changed file is judged or the patch is refused.
import { spawnSync } from "node:child_process"
import { chmodSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { attempt, Fault } from "../../../../src/internal/core/fault.js"
import { readDiff } from "../../../../src/internal/engine/diff/reader.js"
import { commitAll, git, project, write } from "../../../support/project.js"

const long = `src/${"a-long-folder-name/".repeat(5)}`
const prose = (word: string) => Array.from({ length: 9 }, (_, i) => `${word} line ${i}\n`).join("")
const before = {
  "src/edit.ts": "  one\n  two\n  three\n",
  "src/é b.ts": "one\n",
  "src/gone.ts": prose("gone"),
  "src/old name.md": prose("moved"),
  "src/run.sh": "true\n",
  "src/logo.png": "\0one",
  [`${long}deep é.ts`]: "one\n",
  [`${long}from/x.ts`]: prose("deep")
}
const after = {
  "src/edit.ts": "  one\n  NEW\n  three\n",
  "src/é b.ts": "NEW\n",
  "src/fresh.ts": "NEW fresh\n",
  "src/new name.md": prose("moved"),
  "src/run.sh": "true\n",
  "src/logo.png": "\0two",
  [`${long}deep é.ts`]: "NEW\n",
  [`${long}to/x.ts`]: prose("deep")
}
const changed = Object.keys({ ...before, ...after })
const message = [
  "Change things",
  "",
  "Only in tests: nothing.\nBinary files a/x and b/x differ\nrename from here\nREADME.md\n other.ts | 3 +++",
  "diff -u is what it was made with\n--- FAIL: a test\n\n    diff --git a/q b/q\n    @@ -1 +1 @@\n    +quoted"
].join("\n")

const root = commitAll(project({ ...before, "other.txt": "one\n" }))
rmSync(join(root, "src"), { recursive: true })
write(root, after)
chmodSync(join(root, "src/run.sh"), 0o755)
git(root, "add", "--all")
git(root, "commit", "--quiet", "--message", message)
git(root, "notes", "add", "--message", "Files a and b differ")
write(root, { "other.txt": "two\n" })
const harmless = git(root, "diff")
git(root, "checkout", "other.txt")

const folders = project()
for (const name of ["a", "old", "x/proj"]) write(join(folders, name), before)
for (const name of ["b", "new", "y/proj"]) write(join(folders, name), after)

const printed = (command: string, args: Array<string>, cwd: string) =>
  spawnSync(command, args, { cwd, encoding: "utf8", env: { PATH: process.env.PATH, LC_ALL: "C" } }).stdout

const read = (patch: string) => attempt(() => readDiff(patch, undefined, root).toolCalls)

/** Gives whether the patch was judged, after checking that nothing of it was skipped. */
const holds = (patch: string, paths: Array<string>, label: string) => {
  const calls = read(patch)
  if (calls instanceof Fault) return false
  for (const path of paths) {
    const own = calls.filter(({ args }) => args.file_path === path)
    expect(own, `${label} skips ${path}`).not.toEqual([])
    const text = own.map(({ fileChange }) => `${fileChange?.pre}${fileChange?.post}`).join()
    if (after[path]?.includes("NEW")) expect(text, `${label} skips the lines of ${path}`).toContain("NEW")
  }
  return true
}

let seed = Number(process.env.SEED ?? 11)
const pick = <A>(choices: ReadonlyArray<A>) => choices[(seed = (seed * 48271) % 2147483647) % choices.length]
const words = (text: string) => text.split(" ").filter(Boolean)
const sometimes = (choices: string) => words(pick(["", pick(choices.split("|"))]))

const eachLine = (edit: (line: string) => string) => (patch: string) => patch.replace(/^.+$/gm, edit)
const pastings = [
  eachLine((line) => `${line} `),
  eachLine((line) => `${line}\t`),
  eachLine((line) => `  ${line}`),
  eachLine((line) => `> ${line}`),
  eachLine((line) => `${line}\r`),
  eachLine((line) => line.replaceAll("\t", "    "))
]

/** A patch alone, and beside a clean one, which keeps it from being refused for having no block at all. */
const inCompany = (patch: string, paths: Array<string>, label: string) =>
  [patch, pick(pastings)(patch)]
    .flatMap((text) => [text, harmless + text, text + harmless])
    .filter((text) => holds(text, paths, label)).length

describe("a changed file is judged or refused", () => {
  const formats =
    "--stat|--stat=40|--numstat|--raw|--name-only|--name-status|--compact-summary|--patch-with-stat|--patch-with-raw|" +
    "--word-diff|--word-diff=porcelain|--color-words|--color|--binary|--line-prefix=x|--output-indicator-new=>|--raw -z"
  const prefixes = "--no-prefix|--src-prefix=old/ --dst-prefix=new/|--dst-prefix=x|--src-prefix=p/ --dst-prefix=p/|-R"
  const settings = "-c diff.mnemonicPrefix=true|-c diff.noprefix=true|-c core.quotePath=false"
  const commands = ["diff HEAD~", "diff --cached HEAD~", "show", "log -p -1", "log -p -1 --graph", "show --oneline"]

  it("under git's options", () => {
    let judged = 0
    for (let round = 0; round < 150; round++) {
      const options = [formats, prefixes, "--no-renames|-C -C|-B|-U0|-W|--full-index"].flatMap(sometimes)
      const args = [...sometimes(settings), ...words(pick(commands)), ...options]
      const patch = printed("git", args, root)
      expect(patch, args.join(" ")).not.toBe("")
      judged += inCompany(patch, changed, args.join(" "))
    }
    expect(judged).toBeGreaterThan(100)
  })

  it("for each file alone, in each format", () => {
    for (const format of formats.split("|")) {
      for (const path of ["src/edit.ts", "src/é b.ts", "src/logo.png", "src/run.sh", "src/new name.md"]) {
        inCompany(printed("git", ["diff", "HEAD~", ...words(format), "--", path], root), [path], format)
      }
    }
  })

  it("under diff's options, and git's --no-index", () => {
    const contentChanged = changed.filter((path) => path !== "src/run.sh")
    let judged = 0
    for (let round = 0; round < 80; round++) {
      const format = pick(["-u", "-uNa", "-U0 -Na", "-uN", "-c", "-cN", "--normal", "-q", "-e", "-n", "-y"])
      const pair = pick(["a b", "a b", "b a", "old new", "x/proj y/proj", `${folders}/a|${folders}/b`])
      const names = pair.includes("|") ? pair.split("|") : words(pair)
      const args = ["-r", ...words(format), ...sometimes("-p|-s|-T|--color=always|--suppress-blank-empty"), ...names]
      judged += inCompany(printed("diff", args, folders), contentChanged, args.join(" "))
      const noIndex = ["diff", "--no-index", ...sometimes(prefixes), ...names]
      if (round % 8 === 0) inCompany(printed("git", noIndex, folders), contentChanged, noIndex.join(" "))
    }
    expect(judged).toBeGreaterThan(0)
  })

  it("for a submodule, however it is shown", () => {
    const outer = project({ "lib/a": "1\n" })
    commitAll(join(outer, "lib"))
    write(commitAll(outer), { "lib/a": "2\n" })
    commitAll(join(outer, "lib"))
    const judged = ["short", "log", "diff"].map((form) =>
      holds(harmless + git(outer, "diff", `--submodule=${form}`), ["lib"], form)
    )
    expect(judged).toEqual([true, false, false])
  })
})

it.each([
  "diff HEAD~",
  "diff HEAD~ --no-prefix",
  "diff HEAD~ -R --binary",
  "-c diff.mnemonicPrefix=true diff HEAD~",
  "diff HEAD~ -p --stat --summary --raw --numstat -C -C",
  "diff HEAD~ -p --compact-summary",
  ...[20, 31, 32, 33, 34, 35, 36, 37, 38, 50].map((width) => `diff HEAD~ -p --stat=${width}`),
  "format-patch --stdout -1 --notes",
  "format-patch --stdout --root --cover-letter HEAD",
  "format-patch --stdout -1 --attach --base=HEAD~",
  "log -p",
  "log -p --stat --format=fuller",
  "log -p --oneline --no-notes",
  "show --format=raw"
])("an ordinary patch is judged: git %s", (command) => {
  const patch = git(root, ...words(command))
  for (const text of [patch, patch.replaceAll("\n", "\r\n")]) {
    expect(read(text)).not.toBeInstanceOf(Fault)
    holds(text, changed, command)
  }
})

it("diff -N's missing files are creations and deletions", () => {
  const kinds = ["fresh", "gone"].map(
    (name) => read(printed("diff", ["-uN", `a/src/${name}.ts`, `b/src/${name}.ts`], folders))[0].fileChange.kind
  )
  expect(kinds).toEqual(["create", "delete"])
})
