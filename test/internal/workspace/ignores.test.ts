import { expect, it } from "vitest"
import { commitAll, project, write } from "../../support/project.js"
import { attempt, sh } from "../../Transaction/support.js"

const folders = "a a/b a/b/c x/a x/a/b ab a.b é #a !a a1 [a d a\\ x/y/z/b".split(" ").concat("a b", "a ")

const root = commitAll(project({ "polydeukes.config.yaml": "{}" }))
sh(root, "echo .polydeukes > .git/info/exclude")

const patterns = [
  ..."a /a a/ a/b a/* a/** **/b x/**/b a* a?b *.b a**b [a-b] [!a] a[[:digit:]] \\#a #a \\!a é * / **".split(" "),
  "a[![:punct:]]",
  "[\\d]",
  "[a",
  "a\\",
  "a b",
  "a  ",
  "a\\ ",
  "*\n!a",
  "a/*\n!a/b",
  "\uFEFFa\r\nab\r\n"
]

it.each(patterns)("judges the very files that git does not ignore under %j", async (text) => {
  sh(root, "git clean -fdxq")
  write(root, { ".gitignore": text })
  const create = folders.map((folder) => `mkdir -p './${folder}'; touch './${folder}/file'`).join("\n")
  const { changes } = await attempt(root, create)
  const byGit = sh(root, "git ls-files -z --others --exclude-standard").split("\0")
  expect(changes!.map(({ path }) => path).sort()).toEqual(byGit.filter((path) => path.endsWith("file")).sort())
})

it("lets a nearer ignore file bring back a folder", async () => {
  sh(root, "git clean -fdxq")
  write(root, { ".gitignore": "b/\n", "a/.gitignore": "!b/\n" })
  const { changes } = await attempt(root, "mkdir -p a/b b; touch a/b/file b/file")
  expect(changes!.map(({ path }) => path)).toEqual(["a/b/file"])
})
