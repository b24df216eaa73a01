import { spawnSync } from "node:child_process"
import { lstatSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { onlyReads, plainReaders, restrictedReaders } from "../../../../src/internal/engine/commands/onlyReads.js"
import { commitAll, git, project, write } from "../../../support/project.js"

const restricted = [
  "rg -n --pretty one src",
  "find . -name '*.txt' -type f",
  "sed -n 1,2p a.txt",
  "sed -n /one/,$p src/b.txt",
  "sort -ru -k1,2n a.txt",
  "uniq -c",
  ..."status --short,log --oneline -3,diff HEAD -- a.txt,show HEAD:a.txt,blame a.txt,grep -n one,shortlog HEAD"
    .split(",")
    .map((rest) => `git ${rest}`),
  ..."rev-parse HEAD,rev-list HEAD,merge-base HEAD main,ls-files --others,ls-tree HEAD,cat-file -p HEAD"
    .split(",")
    .map((rest) => `git ${rest}`),
  ..."branch,branch -avv,branch --list m,branch --show-current,tag,tag -l v,remote -v,stash list,worktree list"
    .split(",")
    .map((rest) => `git ${rest}`),
  "git --no-pager -C src log"
]

const reading = [
  ...plainReaders.map((name) => `${name} a.txt src/b.txt`),
  ...restricted.map((command) => command.replace("$", "\\$")),
  "cd src && ls -la *; pwd || true",
  'cat a.txt | grep -c "o" | wc -l',
  'echo "$HOME" ${USER} $? {a,b}',
  "ls missing 2>/dev/null 2>&1 >&2",
  "wc -l < a.txt",
  "git diff -- src/*.txt  # and a comment"
]

/** Git may refresh the times that its index keeps, so the index is compared by what it lists. */
const stateOf = (root: string) => [
  git(root, "ls-files", "--stage"),
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((name) => name !== ".git/index")
    .map((name) => [name, lstatSync(join(root, name))] as const)
    .map(([name, stats]) => [
      name,
      stats.mode,
      stats.isFile() && [stats.mtimeMs, readFileSync(join(root, name), "hex")]
    ])
]

it("every listed form leaves a repository as it was", () => {
  const root = commitAll(project({ "a.txt": "one\ntwo\n", "src/b.txt": "one\n" }))
  write(root, { "a.txt": "one\nthree\n", "-delete": "", "--output=x": "" })
  const before = stateOf(root)
  expect(reading.filter((command) => !onlyReads(command))).toEqual([])
  for (const command of reading)
    spawnSync("sh", ["-c", command], { cwd: root, input: "", env: { PATH: process.env.PATH } })
  expect(stateOf(root)).toEqual(before)
  const hasExample = ({ form }) =>
    restricted.some((command) => new RegExp(`^${form}$`).test(command.replaceAll(" ", "\0")))
  expect(restrictedReaders.filter((reader) => !hasExample(reader))).toEqual([])
})

it("proves nothing else", () => {
  const others = String.raw`ls > a
ls >> a
ls &> a
ls >& a
ls <> a
ls {fd}>/dev/null
> a ls
cat < /dev/tcp/localhost/1
cat < $X
cat <<< a
ls &
ls; rm a
ls | tee a
ls && npm test
(ls)
A=1 ls
echo $(rm a)
echo "a$(rm a)"
echo {a,$(rm a)}
echo $((a[$(rm a)]))
echo $[1]
cat <(rm a)
./ls
/bin/ls
$X a
ls 'open
ls() { rm a; }
find . -delete
find . -exec rm {} +
find . -fprint a
find . -de\lete
find *
find . $X
find . {-delete,-print}
find . $'\x2ddelete'
rg --pre sh a
rg -nz a
sed -i s/a/b/ a
sed -n 1p a -i
sed -n '1w b' a
sed -n '1p;e rm a' a
sed -n 's/a/b/w c' a
sed -n /*/p a
sort -o a a
sort a -o a
uniq a b
git commit
git -c core.pager=sh log
git --exec-path=. status
git diff --output=a
git diff --outp=a
git diff --ext-diff
git diff *
git log --show-signature
git log --help
git grep -nOsh a
git grep --open-files-in-pager a
git cat-file --filters HEAD:a
git branch topic
git branch -D topic
git branch --list -D topic
git branch -v topic
git tag v1
git remote add a b
git stash`.split("\n")
  const expansions = ["echo `rm a`", "echo ${a:=b}", "echo ${a@P}", "echo ${a[$(rm a)]}", `ls ${"a".repeat(2 ** 20)}`]
  expect([...others, ...expansions].filter(onlyReads)).toEqual([])
})
