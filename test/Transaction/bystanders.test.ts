import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { appendFileSync, closeSync, openSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { Covenant } from "../../src/Covenant.js"
import * as History from "../../src/History.js"
import * as Rules from "../../src/Rules.js"
import { Blocked } from "../../src/Verdict.js"
import { project } from "../support/project.js"
import { all, attempt, exists, read, repository, script, settled, sh, transaction } from "./support.js"

const bad = "echo x > vault/key"

const ignoring = { ".gitignore": "*.log\n*.db*\nnotes/\n.trees/\n.polydeukes/\n" }

describe.each([{}, all])("an ignored file that no rule guards (%j)", (settings) => {
  it("is not rewritten under the program that has it open", async () => {
    const root = repository({ ...ignoring, "app.log": "1\n" })
    const log = openSync(`${root}/app.log`, "a")
    const action = Effect.zipRight(
      script(root, bad),
      Effect.sync(() => appendFileSync(log, "2\n"))
    )
    expect((await settled(transaction(root, action, settings)))._tag).toBe("Blocked")
    appendFileSync(log, "3\n")
    closeSync(log)
    expect(read(root, "app.log")).toBe("1\n2\n3\n")
  })

  it("never gets back a database's journal alone", async () => {
    const root = repository({ ...ignoring, "dev.db": "old", "dev.db-wal": "rows" })
    await attempt(root, `${bad}; echo rows >> dev.db; rm dev.db-wal; touch dev.db-shm`, settings)
    expect(sh(root, "ls dev.db*; cat dev.db")).toBe("dev.db\ndev.db-shm\noldrows\n")
  })
})

it("keeps a person's save and commit of other files", async () => {
  const root = repository()
  const { reason } = await attempt(
    root,
    `${bad}; echo mine > app.txt; git commit -qm mine app.txt; echo saved > new.txt`
  )
  expect(sh(root, "git log -1 --format=%s; cat app.txt new.txt vault/key")).toBe("mine\nmine\nsaved\nsecret\n")
  expect(reason).toMatch(/Left in place: created new.txt; changed app.txt, the branch main/)
})

it("undoes the whole step if a refusal names no file", async () => {
  const root = repository()
  const refusing = Layer.succeed(Covenant, { check: () => Effect.fail(new Blocked({ reason: "no" })) })
  await settled(transaction(root, script(root, "echo two > app.txt")), refusing)
  expect(read(root, "app.txt")).toBe("one\n")
})

it("also undoes what was Upheld only together with the refused change", async () => {
  const requires = Rules.requires({ when: ["app.txt"], oneOf: ["vault/**"] })
  const root = repository({ "polydeukes.config.yaml": { protectedPaths: ["vault"], disciplines: [requires] } })
  await attempt(root, `${bad}; echo two > app.txt; touch other`, { changeSet: true })
  expect([read(root, "app.txt"), exists(root, "other")]).toEqual(["one\n", true])
})

describe.each(["beside", "below"])("a worktree %s the root", (where) => {
  const withTree = () => {
    const root = repository(where === "below" ? {} : ignoring)
    const tree = where === "below" ? `${root}/trees/work` : `${project()}/work`
    sh(root, `git worktree add -q -b work '${tree}'`)
    return { root, work: `(cd '${tree}'; ${bad}; git commit -qam theirs; git remote add theirs ../nowhere)` }
  }

  it("is not judged", async () => {
    const { root, work } = withTree()
    expect((await attempt(root, work)).changes).toEqual([])
  })

  it("is not rewound with a refused commit", async () => {
    const { root, work } = withTree()
    expect((await attempt(root, `${work}; ${bad}; git commit -qam mine`))._tag).toBe("Blocked")
    expect(sh(root, "git log -1 --format=%s work; git log -1 --format=%s; git remote")).toBe("theirs\nstep\ntheirs\n")
  })

  it("keeps its new tag when a refused commit is undone", async () => {
    const { root, work } = withTree()
    const { _tag } = await attempt(root, `${work}; git tag theirs work; ${bad}; git commit -qam mine`)
    expect([_tag, sh(root, "git tag")]).toEqual(["Blocked", "theirs\n"])
  })
})

it.each([
  ["an ignored file", "touch mine.log"],
  ["a commit", "touch mine.txt; git add mine.txt; git commit -qm mine"]
])("leaves a worktree that a refused step added, once it holds %s", async (_, work) => {
  const [root, tree] = [repository(ignoring), `${project()}/tree`]
  const { _tag } = await attempt(root, `git worktree add -q -b work '${tree}'; (cd '${tree}'; ${work}); ${bad}`, all)
  expect([_tag, sh(tree, "ls mine.*")]).toEqual(["Blocked", expect.stringContaining("mine")])
})

it("does not take a folder of the project for a worktree because the step says so", async () => {
  const root = repository()
  const disguise =
    'git worktree add -q --detach t; cp t/.git vault/.git; echo "$PWD/vault/.git" > .git/worktrees/t/gitdir'
  expect([(await attempt(root, `${disguise}; ${bad}`))._tag, read(root, "vault/key")]).toEqual(["Blocked", "secret\n"])
})

describe("discarded work", () => {
  it.each([
    ["echo mine >> app.txt", "git checkout -- .", "app.txt"],
    ["echo mine > new.txt", "git clean -fdq", "new.txt"],
    [
      "printf 'TOKEN=usual-7Fq2\\nAPI_KEY=mine-4Kq8Zp\\n' > .env",
      "printf 'TOKEN=usual-7Fq2\\nAPI_KEY=\\n' > .env",
      ".env"
    ],
    ["mkdir notes; echo mine > notes/plan", "rm .gitignore; git clean -fdq -e .polydeukes", "notes/plan"]
  ])("after a person's `%s` and `%s` is named, and comes back", async (work, command, path) => {
    const root = repository(ignoring)
    sh(root, work)
    const { id, advisories } = await attempt(root, command)
    expect(advisories).toMatch(new RegExp(`discarded uncommitted work in ${path}.*pdks-effect undo ${id}`))
    await Effect.runPromise(History.undo({ repoRoot: root }))
    expect(read(root, path)).toContain("mine")
  })

  it.each([
    ["the agent's own", ["echo agent >> app.txt; touch new", "git checkout -- .; rm new"]],
    ["kept in a stash", ["git stash -qu"]],
    ["only moved", ["mv mine.txt moved.txt"]],
    ["only added to", ["echo more >> mine.txt"]]
  ])("is not reported if it is %s", async (_, commands) => {
    const root = repository()
    sh(root, "echo mine > mine.txt")
    for (const command of commands) expect((await attempt(root, command)).advisories).toBe("")
  })
})

it.each(["mv", "git mv"])("a file that `%s` takes to a refused path goes back to its place", async (move) => {
  const root = repository(ignoring)
  const { _tag } = await attempt(root, `${move} app.txt vault/app.txt; touch new`)
  expect([_tag, sh(root, "git status --porcelain")]).toEqual(["Blocked", "?? new\n"])
})
