import { spawnSync } from "node:child_process"
import { expect, it } from "vitest"
import { bytePath } from "../../../../src/internal/workspace/transaction/disk.js"
import { ignoresFolder, withIgnoreFile } from "../../../../src/internal/workspace/transaction/ignore.js"
import { commitAll, project, write } from "../../../support/project.js"

const folders = ["a", "a/b", "a/b/c", "x/a", "x/a/b", "ab", "a.b", "é", "a b", "#a", "!a", "a1", "[a", "x/y/z/b", "a "]
const root = commitAll(project(Object.fromEntries(folders.map((folder) => [`${folder}/file`, ""]))))

const patterns = "a /a a/ a/b a/* a/** **/b x/**/b a* a?b *.b a**b [a-b] [!a] a[[:digit:]] \\#a #a \\!a é * / **".split(
  " "
)

it.each([...patterns, "a b", "a  ", "a\\ ", "*\n!a", "a/*\n!a/b", "\uFEFFa\r\nab\r\n"])(
  "reads %j as git does",
  (text) => {
    write(root, { ".gitignore": text })
    const args = ["-c", "core.excludesFile=/dev/null", "check-ignore", "--no-index", "-z", "--stdin"]
    const byGit = spawnSync("git", args, { cwd: root, input: folders.join("\0"), encoding: "utf8" }).stdout
    const ignores = withIgnoreFile([], bytePath(text), (path) => path)
    const isIgnored = (path: string): boolean =>
      ignoresFolder(ignores, bytePath(path)) || (path.includes("/") && isIgnored(path.replace(/\/[^/]*$/, "")))
    expect(folders.filter(isIgnored)).toEqual(byGit.split("\0").filter(Boolean))
  }
)
