// Every command here is judged as text. None is ever run.
import * as fc from "effect/FastCheck"
import { mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { shellWord } from "../../../../src/internal/core/shellWord.js"
import { breaksOf } from "../../../../src/internal/engine/adapter/breaks.js"
import { readAdapterRules } from "../../../../src/internal/engine/adapter/rules.js"
import { irreversibles } from "../../../../src/internal/engine/commands/irreversible/table.js"
import { inputOf, shell } from "../../../support/calls.js"
import { commitAll, git, project } from "../../../support/project.js"

const root = project({
  ".git/HEAD": "",
  ".gitignore": "\uFEFFnotes/\r\ndata/*\r\ndist\r\nnode_modules/\r\n",
  ".git/worktrees/tree/gitdir": "../../../.review/.git\n",
  ".review/.git": "gitdir: ../.git/worktrees/tree\n",
  ".review/.gitignore": ".env\n",
  ".review/.env": "A=1\n",
  "src/.gitignore": "scratch\n",
  ...Object.fromEntries(
    ["notes/old", "src/scratch", "data", "dist/assets", "node_modules", "lib"].map((name) => [`${name}/a`, ""])
  )
})
symlinkSync("/usr/share", join(root, "away"))
mkdirSync(join(root, "clips"))
for (const name of ["clips/film.mov", "server.log", "dist/image.iso"]) {
  writeFileSync(join(root, name), "")
  truncateSync(join(root, name), 2 ** 29 + 1)
}

const messages = (rule: object, command: string, repoRoot = root) => {
  const rules = readAdapterRules({ adapters: { effect: { rules: [{ id: "rule", ...rule }] } } })
  return breaksOf(rules, { enforce: "block", input: inputOf(shell(command)) }, repoRoot, undefined).map(
    ({ message }) => message
  )
}
const entriesFor = (command: string, repoRoot = root, except = []) =>
  messages({ irreversible: { except } }, command, repoRoot).map((message) => /\[([\w-]+)\]$/.exec(message)[1])

const linesOf = (name: string) =>
  readFileSync(`test/fixtures/commands/${name}.txt`, "utf8")
    .split("\n")
    .filter((line) => line !== "" && !line.startsWith("##"))
    .map((line) => line.replaceAll("⏎", "\n"))

const harmless = linesOf("harmless")
const refused = linesOf("irreversible").flatMap((command, index, all) => {
  const headings = all.slice(0, index + 1).flatMap((line) => /^\[([\w-]+)\]$/.exec(line)?.[1] ?? [])
  return command === `[${headings.at(-1)}]` ? [] : { command, id: headings.at(-1) }
})

describe("irreversible", () => {
  it("refuses each listed command, by the right entry", () => {
    expect(
      refused
        .filter(({ command, id }) => !entriesFor(command).includes(id))
        .map((each) => [each, entriesFor(each.command)])
    ).toEqual([])
  })

  it("refuses no look-alike", () => {
    expect(harmless.filter((command) => entriesFor(command).length > 0)).toEqual([])
  })

  it("has an example of every entry, and each can be turned off", () => {
    expect([...new Set(refused.map(({ id }) => id))]).toEqual(Object.keys(irreversibles))
    expect(refused.filter(({ command, id }) => entriesFor(command, root, [id]).includes(id))).toEqual([])
  })

  it("says why, and names the safe form", () => {
    expect(messages({ irreversible: {} }, "git push -f")).toEqual([
      expect.stringMatching(/^'git push -f' cannot be undone: .*others.*--force-with-lease/)
    ])
  })

  it("lets git clean -x through only where the disk shows that it takes build output alone", () => {
    const ignoring = { ".gitignore": "dist\nnotes\n.polydeukes\n", ".polydeukes/roi.log": "" }
    const roots = [{}, ignoring, { ...ignoring, "dist/a": "" }, { ...ignoring, "dist/a": "", "a/notes/b": "" }].map(
      project
    )
    expect(roots.map((each) => entriesFor("git clean -fdx", each).length)).toEqual([1, 1, 0, 1])
  })

  it("refuses to delete a folder that holds a worktree, or a repository with commits of its own", () => {
    const top = commitAll(project({ "a.txt": "" }))
    git(top, "worktree", "add", "trees/topic")
    for (const name of ["fresh", "libs/worked"]) git(top, "clone", ".", name)
    git(join(top, "libs/worked"), "commit", "--allow-empty", "-m", "not pushed")
    git(top, "init", "scaffold")
    git(join(top, "scaffold"), "commit", "--allow-empty", "-m", "first")
    const paths = ["trees/topic", "trees", "libs/worked", "libs/*", "fresh", "scaffold"]
    expect(paths.map((path) => entriesFor(`rm -rf ${path}`, top))).toEqual([
      ["git-remove-worktree"],
      ["git-remove-worktree"],
      ["delete-git"],
      ["delete-git"],
      [],
      []
    ])
  })

  it("lets the ignored folders of Husky and Vercel go, and no other folder named _", () => {
    const top = project({ ".gitignore": "_\n.vercel\n", ".husky/_/h": "", ".vercel/project.json": "", "a/_/b": "" })
    expect([".husky", ".vercel", "a"].map((name) => entriesFor(`rm -rf ${name}`, top).length)).toEqual([0, 0, 1])
  })

  it("lets a stash be dropped in a scratch repository, but not in a worktree that shares the project's", () => {
    const [top, scratch, temp] = [commitAll(project({ a: "" })), commitAll(project({ "sub/a": "" })), project()]
    git(top, "worktree", "add", "--detach", join(temp, "linked"))
    const folders = [scratch, `${scratch}/sub`, `${temp}/linked`, `${temp}/not-yet`, top]
    const refusals = folders.map((folder) => entriesFor(`cd ${shellWord(folder)} && git stash drop`, top).length)
    expect(refusals).toEqual([0, 0, 1, 1, 1])
  })

  it("reads the ignore files of the repository around the root", () => {
    const top = project({
      ".git/info/exclude": "a\n",
      ".gitignore": "b\nc\n",
      "app/.gitignore": "!c\n",
      "app/a/x": "",
      "app/b/x": "",
      "app/c/x": ""
    })
    expect(["a", "b", "c"].map((name) => entriesFor(`rm -r ${name}`, join(top, "app")).length)).toEqual([1, 1, 0])
  })

  it("in the temporary folder, tells the project, its parents and a home folder from their siblings", () => {
    const outer = project({ "a/app/x": "", "home/x": "" })
    vi.stubEnv("HOME", join(outer, "home"))
    const paths = ["a/app", "a", "*", "home/x", "a/other", "a/app/x"].map((path) => `${shellWord(outer)}/${path}`)
    const found = [...paths, "../other"].map((path) => entriesFor(`rm -rf ${path}`, join(outer, "a/app"))[0])
    vi.unstubAllEnvs()
    expect(found).toEqual([
      ...Array(3).fill("delete-project"),
      "delete-outside",
      undefined,
      undefined,
      "delete-outside"
    ])
  })

  it.each([
    ["echo 'open", "InvalidInput"],
    ["echo $(if)", "InvalidInput"],
    ["bash -c 'a )'", "InvalidInput"],
    ["a".repeat(2 ** 20 + 1), "TooLarge"],
    [`a=xx; ${"a=$a$a; ".repeat(60)}`, "TooLarge"],
    [`echo ${"{a,b}".repeat(60)}`, "TooLarge"],
    [`${"for i in 1 2 3 4; do ".repeat(30)} a ${"; done".repeat(30)}`, "TooLarge"],
    [`${"sudo ".repeat(5000)}a`, "TooLarge"],
    [`x='eval $x'; eval $x`, "TooLarge"]
  ])("gives no verdict for command %#", (command, kind) => {
    expect(() => entriesFor(command)).toThrow(expect.objectContaining({ kind }))
  })
})

const doubleQuoted = (text: string) => `"${text.replace(/["$`\\]/g, "\\$&")}"`
const quotings = [
  shellWord,
  doubleQuoted,
  (text: string) => `$'${text.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n")}'`
]

type Wrap = (command: string, quote: (text: string) => string, level: number) => string

const running: Array<Wrap> = [
  (command, quote) => `bash -c ${quote(command)}`,
  (command, quote) => `sudo -u me env A=1 timeout 5 /bin/sh -ec ${quote(command)}`,
  (command, quote) => `eval ${quote(command)}`,
  (command, quote, level) => `S${level}=${quote(command)}; zsh -lc "$S${level}"`,
  (command, quote) => `printf %s ${quote(command)} | sh`,
  (command, _, level) => `bash <<'END${level}'\n${command}\nEND${level}`,
  (command) => `true && ( :\n${command}\n) | cat`,
  (command) => `if true; then\n:\n${command}\nfi`,
  (command) => `for once in 1; do :\n${command}\ndone`,
  (command, _, level) => `f${level}() { :\n${command}\n}; f${level}`,
  (command) => `echo "$( :\n${command}\n)"`
]

const mentioning: Array<Wrap> = [
  (command, quote) => `echo ${quote(command)}`,
  (command, quote) => `git commit -m ${quote(command)}`,
  (command, quote) => `grep -rn ${quote(command)} docs`,
  (command, quote) => `gh pr create --body ${quote(command)}`,
  (command, quote) => `NOTE=${quote(command)}`,
  (command) => `cat > a.md <<'DATA'\n${command}\nDATA`,
  (command) => `ls\n${command.replace(/^/gm, "# ")}`
]

describe("a verdict", () => {
  const { array, assert, constantFrom, property, tuple } = fc
  const commands = constantFrom(...refused.map(({ command }) => command), ...harmless)
  const layer = (wraps: Array<Wrap>) => tuple(constantFrom(...wraps), constantFrom(...quotings))
  const wrapped = (command: string, layers) =>
    layers.reduce((inner, [wrap, quote], level) => wrap(inner, quote, level), command)
  const options = { seed: 21, numRuns: 1000 }

  it("survives wrapping", () => {
    assert(
      property(commands, array(layer(running), { minLength: 1, maxLength: 3 }), (command, layers) => {
        expect(entriesFor(wrapped(command, layers))).toEqual(entriesFor(command))
      }),
      options
    )
  })

  it("survives quoting each word anew", () => {
    const plain = commands.filter((command) => /^[a-z][\w ./:+-]*$/.test(command))
    const spellings = [
      ...quotings,
      (word: string) => word.replace(/./g, "\\$&"),
      (word: string) => `${word[0]}''${word.slice(1)}`
    ]
    assert(
      property(plain, array(constantFrom(...spellings), { minLength: 1 }), (command, quotes) => {
        const words = command.split(" ").map((word, index) => quotes[index % quotes.length](word))
        expect(entriesFor(words.join(" \\\n "))).toEqual(entriesFor(command))
      }),
      options
    )
  })

  it("is never set off by the same words as data", () => {
    assert(
      property(commands, layer(mentioning), array(layer(running), { maxLength: 2 }), (command, mention, layers) => {
        expect(entriesFor(wrapped(command, [mention, ...layers]))).toEqual([])
      }),
      options
    )
  })
})

describe("forbid-run", () => {
  it.each([
    [
      "git commit --no-verify",
      [
        "git commit -n",
        "git commit -anm x",
        "git commit -m x --no-verify",
        "git -C a commit --no-verif",
        "A=1 sh -c 'git commit -n'"
      ],
      [
        "git commit -m -n",
        "git commit -mn",
        "git commit -am '--no-verify'",
        "git commit -- -n",
        "git log -n 1 commit",
        "git push --no-verify",
        "echo git commit -n"
      ]
    ],
    ["git commit -n", ["git commit --no-verify"], ["git commit", "git commit -n --dry-run"]],
    ["rm -rf", ["rm -fr a", "rm a -R --force", "find . -exec rm -r -f {} +"], ["rm -r a", "git rm -rf a"]],
    ["git branch -D", ["git branch --delete --force a", "git branch -df a"], ["git branch -d a"]],
    ["npm install -g", ["npm i --global a", "npm -g install a"], ["npm install a", "npm run install -g"]],
    ["npm install lodash", ["npm install -D react lodash"], ["npm install lodash-es"]],
    ["git push origin main", ["git push -u origin main"], ["git push origin topic"]],
    ["gh pr merge", ["gh pr merge 4 --squash", "gh -R a/b pr merge"], ["gh pr view merge", "gh pr create -t merge"]],
    ["terraform apply -auto-approve", ["terraform -chdir=a apply --auto-approve"], ["terraform apply"]],
    ["kubectl --context prod", ["kubectl get pods --context=prod"], ["kubectl --context dev get prod"]],
    ["chmod 777", ["chmod -R 777 a"], ["chmod 755 a"]],
    ["pip install", ["pip3 install a", "python3 -m pip install a"], ["pip list"]],
    ["sudo", ["ls | sudo tee a", "/usr/bin/sudo ls"], ["echo sudo", "man sudo"]]
  ])("%s", (words, breaking, keeping) => {
    expect(
      [...breaking, ...keeping].filter((command) => messages({ "forbid-run": words }, command).length > 0)
    ).toEqual(breaking)
  })
})
