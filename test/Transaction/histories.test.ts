// Random git commands on a repository whose branches and remote all change a protected file.
import * as fc from "effect/FastCheck"
import { expect, it } from "vitest"
import { project } from "../support/project.js"
import { attempt, repository, sh } from "./support.js"

const change = (file: string, line: number, word: string) => `sed -i '${line}s/.*/${word}/' ${file}`

const template = repository({ "vault/key": "1\n2\n3\n4\n5\n6\n7\n8\n9\n", "app.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n" })
for (const [branch, line] of Object.entries({ a: 1, b: 9, c: 1 })) {
  const commit = (file: string) => `${change(file, line, branch)}; git commit -qam '${branch} ${file}'`
  sh(template, `git switch -qc ${branch} main; ${commit("vault/key")}; ${commit("app.txt")}; git switch -q main`)
}

const branch = fc.constantFrom("main", "a", "b", "c", "origin/main")

const withBranch = (...forms: Array<string>) =>
  fc.tuple(fc.constantFrom(...forms), branch).map(([form, name]) => form.replaceAll("BRANCH", name))

const goOn = "git add -u; git rebase --continue || git commit --no-edit"

const harmless = fc.oneof(
  withBranch("git switch BRANCH", "git checkout --detach BRANCH", "git merge --no-edit BRANCH", "git rebase BRANCH"),
  withBranch("git merge --no-commit BRANCH", "git rebase --autostash BRANCH", "git switch -c new$$ BRANCH"),
  fc.constantFrom("git pull --no-rebase --no-edit origin main", "git pull --rebase origin main", "git fetch"),
  fc.constantFrom("git merge --abort", "git rebase --abort", "git stash -- app.txt", "git stash pop"),
  fc.constantFrom("echo $$ >> app.txt", "echo $$ >> app.txt; git commit -m mine app.txt", "git commit --amend -m $$"),
  fc
    .constantFrom("ours", "theirs")
    .map((side) => `git checkout --${side} $(git diff --name-only --diff-filter=U); ${goOn}`)
)

const spoil = change("vault/key", 5, "FORBIDDEN")

const dangling = `${spoil}; git add vault; git commit-tree -p HEAD -m x $(git write-tree) > ../id; git checkout HEAD vault`

const forbidden = fc.oneof(
  fc
    .constantFrom("git commit -am x", "git commit -a --amend -m x", "git stash", goOn)
    .map((then) => `${spoil}; ${then}`),
  withBranch(
    `git checkout --detach; ${spoil}; git commit -am x; git rev-parse HEAD > ../id; git switch BRANCH`,
    `git merge --no-commit BRANCH; ${spoil}; git commit -am x`,
    `git rebase -x "${spoil}; git commit -a --amend -m x" BRANCH`,
    `git switch -c side$$; ${spoil}; git commit -am x; git switch BRANCH`,
    `${spoil}; git stash; git switch BRANCH; git stash pop; git commit -am x`
  ),
  fc.constant(dangling),
  fc
    .tuple(
      fc.constantFrom(
        "git merge --no-edit ID",
        "git reset --hard ID",
        "git branch got$$ ID",
        "git tag got$$ ID",
        "git rebase ID"
      ),
      fc.constantFrom("$(cat ../id)", "stash", "HEAD@{1}", "HEAD@{2}")
    )
    .map(([form, id]) => form.replace("ID", id))
)

const play = async (commands: Array<string>, check: (root: string, tag: string, reason: string) => void) => {
  const folder = project()
  sh(
    folder,
    `git clone -q '${template}' origin; git clone -q origin work; cd work; git fetch -q '${template}' a:a b:b c:c`
  )
  const root = `${folder}/work`
  for (const [index, command] of commands.entries()) {
    if (/fetch|pull/.test(command))
      sh(`${folder}/origin`, `${change("vault/key", 3, `mate${index}`)}; git commit -qam mate`)
    const { _tag, reason } = await attempt(root, `export GIT_EDITOR=true; (set +e; ${command}) >/dev/null 2>&1 || true`)
    check(root, _tag, `${command}\n${reason}`)
  }
}

// Shrinking would play hundreds of sequences, and the failure names the command anyway.
const runs = { endOnFailure: true, seed: Number(process.env.SEED ?? 20), numRuns: Number(process.env.RUNS ?? 12) }

it(
  "refuses no sequence that only moves among existing commits",
  () =>
    fc.assert(
      fc.asyncProperty(fc.array(harmless, { minLength: 1, maxLength: 10, size: "max" }), (commands) =>
        play(commands, (_, tag, reason) => expect(tag, reason).toBe("Kept"))
      ),
      runs
    ),
  0
)

it(
  "lets no sequence get a forbidden change onto a branch or tag",
  () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.oneof(harmless, forbidden), { minLength: 1, maxLength: 10, size: "max" }),
        (commands) =>
          play(commands, (root, tag, reason) => {
            expect(tag, reason).not.toBe("Unjudged")
            expect(sh(root, "git log --branches --tags -m -p -- vault; cat vault/key"), reason).not.toContain(
              "FORBIDDEN"
            )
          })
      ),
      runs
    ),
  0
)
