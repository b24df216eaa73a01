import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { guard, verdict } from "../../src/Covenant.js"
import * as Embedded from "../../src/Embedded.js"
import * as Evidence from "../../src/Evidence.js"
import * as Rules from "../../src/Rules.js"
import { commitAll, project, write } from "../support/project.js"
import { attempt, read, sh } from "./support.js"

const files = {
  "polydeukes.config.json": {
    disciplines: [
      Rules.readOnly(["ci.yml"]),
      Rules.appendOnly(["schema"]),
      Rules.noDelete(["checks"]),
      Rules.forbidText({ in: ["*.js"], pattern: "debugger" })
    ]
  },
  ".gitignore": ".polydeukes/\n",
  "ci.yml": "a\nb\nc\nd\ne\nf\ng\n",
  "schema/1.sql": "one\n",
  "checks/a": "a\n",
  "app.js": "1\n2\n3\n4\n5\n6\n7\n8\n"
}

/** A clone on a branch of its own, and a way to have a teammate push. */
const team = (clone = "") => {
  const [origin, folder] = [commitAll(project(files)), project()]
  sh(origin, "git commit -q --allow-empty -m second")
  sh(folder, `git clone -q ${clone} 'file://${origin}' work; cd work; git switch -qc feature --track origin/main`)
  return {
    root: `${folder}/work`,
    push: (script: string) => sh(origin, `${script}; git add -A; git commit -qm theirs`)
  }
}

const tagsOf = async (root: string, commands: Array<string>, settings = {}) => {
  const tags = []
  for (const command of commands) tags.push((await attempt(root, command, settings))._tag)
  return tags.join(" ")
}

const theirs = "echo h >> ci.yml; echo debugger >> app.js; echo two > schema/1.sql; rm checks/a"

const mine = "sed -i 1s/1/one/ app.js"

describe.each(["", "--depth 1"])("what git brings (clone %s)", (clone) => {
  it.each([
    ["", "git pull -q"],
    ["", "git fetch -q; git switch -q --detach origin/main"],
    [`${mine}; git commit -qam mine`, "git pull -q --no-rebase --no-edit"],
    [`${mine}; git commit -qam mine`, "git pull -q --rebase"],
    [`${mine}; git commit -qam mine`, "git fetch -q; git merge -q --no-commit origin/main"],
    [mine, "git pull -q --rebase --autostash"],
    [mine, "git stash -q; git pull -q; git stash pop -q"],
    ["sed -i 1s/a/person/ ci.yml; git commit -qam person", "git pull -q --rebase"],
    ["sed -i 1s/a/person/ ci.yml; git commit -qam person", "git pull -q --no-rebase --no-edit"]
  ])("is not judged: after `%s`, `%s`", async (earlier, command) => {
    const { root, push } = team(clone)
    push(theirs)
    sh(root, earlier)
    expect([(await attempt(root, `(${command}) 2>&1`)).reason, read(root, "schema/1.sql")]).toEqual(["", "two\n"])
  })
})

describe("a guarded file that both sides of a merge have changed", () => {
  const diverged = () => {
    const { root, push } = team()
    push("echo h >> ci.yml")
    sh(root, "sed -i 1s/a/person/ ci.yml; git commit -qam person; git fetch -q")
    return root
  }

  it.each([
    "git merge -q --no-commit origin/main 2>&1; sed -i /h/d ci.yml; git commit -qam merge",
    "git merge -q --no-edit origin/main; sort -ro ci.yml ci.yml; git commit -q --amend --no-edit -a",
    "git merge -q --no-edit -s ours origin/main",
    "git reset -q --hard origin/main"
  ])("must be as git merges it: `%s`", async (command) => {
    expect(await tagsOf(diverged(), [command])).toBe("Blocked")
  })

  it("may not be edited while the merge waits", async () => {
    const steps = ["git merge -q --no-commit origin/main 2>&1", "sed -i /h/d ci.yml", "git commit -q --no-edit"]
    expect(await tagsOf(diverged(), steps)).toBe("Kept Blocked Kept")
  })
})

it("does not judge a request that was fetched onto a branch before another fetch", async () => {
  const { root, push } = team()
  push(
    "git switch -q --detach; echo h >> ci.yml; git commit -qam request; git update-ref refs/pull/1/head HEAD; git switch -q main; touch other"
  )
  expect(
    await tagsOf(root, ["git fetch -q origin pull/1/head:request; git fetch -q origin; git switch -q request"])
  ).toBe("Kept")
})

it("does not judge a teammate's new submodule in a read-only folder, but does judge an edit of it", async () => {
  const library = commitAll(project({ "lib.js": "1\n" }))
  const origin = commitAll(
    project({ ...files, "polydeukes.config.json": { disciplines: [Rules.readOnly(["vendor"])] } })
  )
  const [folder, git] = [project(), "git -c protocol.file.allow=always"]
  sh(folder, `git clone -q '${origin}' work`)
  sh(origin, `${git} submodule -q add '${library}' vendor/lib; git commit -qm library`)
  const update = `${git} submodule -q update --init`
  expect(await tagsOf(`${folder}/work`, ["git pull -q", `${update}; touch vendor/lib/extra`])).toBe("Kept Blocked")
  sh(folder, `git clone -q '${origin}' other`)
  expect(await tagsOf(`${folder}/other`, [update, "echo 2 > vendor/lib/lib.js"])).toBe("Kept Blocked")
})

it("leaves a branch that someone made in another worktree, and has left again", async () => {
  const { root } = team()
  sh(root, "git worktree add -q -b side ../side")
  const persons = "cd ../side; git switch -qc fix; echo h >> ci.yml; git commit -qam fix; git switch -q side"
  expect([await tagsOf(root, [persons]), sh(root, "git branch --list fix")]).toEqual(["Kept", "  fix\n"])
})

it("judges an edit on top of a pull, and leaves the pull in place", async () => {
  const { root, push } = team()
  push(theirs)
  expect(await tagsOf(root, ["git pull -q; echo x >> ci.yml"])).toBe("Blocked")
  expect([sh(root, "git status --short; git log -1 --format=%s"), read(root, "ci.yml")]).toEqual([
    "theirs\n",
    `${files["ci.yml"]}h\n`
  ])
})

it("lets a conflict be settled over several steps, but with no new forbidden text", async () => {
  const { root, push } = team()
  push(theirs)
  sh(root, "echo 9 >> app.js; git commit -qam mine")
  const steps = [
    "git pull -q --rebase >/dev/null 2>&1 || true",
    "echo debugger >> app.js",
    "sed -i '/^[<=>]/d' app.js",
    "git add -A",
    "GIT_EDITOR=true git rebase --continue 2>&1"
  ]
  expect(await tagsOf(root, steps)).toBe("Kept Blocked Kept Kept Kept")
})

it("judges commits from a remote that the step itself has added", async () => {
  const { root } = team()
  const forge = `git clone -q . ../forged; cd ../forged; echo x >> ci.yml; git commit -qam x; cd ../work`
  const ways = [
    "git pull -q ../forged",
    "git remote add f ../forged; git pull -q f feature",
    "git remote set-url origin ../forged; git pull -q origin feature"
  ]
  sh(root, forge)
  expect(await tagsOf(root, ways)).toBe("Blocked Blocked Blocked")
})

it("lets a move of HEAD change the config only to the base branch's version", async () => {
  const { root, push } = team()
  sh(root, "git switch -qc lax; echo {} > polydeukes.config.json; git commit -qam lax; git switch -q feature")
  push("echo >> polydeukes.config.json")
  expect(await tagsOf(root, ["git switch -q lax", "git pull -q"])).toBe("Blocked Kept")
})

describe("a file that a step created", () => {
  const create = "echo two > schema/2.sql; echo b > checks/b"
  const mend = "echo 2 > schema/2.sql"

  it("may be mended, moved and deleted, also once it is committed on a branch", async () => {
    const steps = [
      create,
      mend,
      "git add -A; git commit -qm new",
      "git mv schema/2.sql schema/3.sql; git rm -q checks/b; git commit -qm moved"
    ]
    expect(await tagsOf(team().root, steps)).toBe("Kept Kept Kept Kept")
  })

  it("is like any other once it has reached the base branch", async () => {
    const { root } = team()
    await attempt(root, `${create}; git add -A; git commit -qm new`)
    sh(root, "git update-ref refs/remotes/origin/main HEAD")
    expect(await tagsOf(root, [mend, "rm checks/b"])).toBe("Blocked Blocked")
    expect(await tagsOf(root, [mend], { base: "main" })).toBe("Kept")
  })

  it("is not the agent's if a person made it, or made it anew", async () => {
    const { root } = team()
    await tagsOf(root, [create, "rm schema/2.sql"])
    sh(root, "echo mine > schema/2.sql; echo mine > checks/mine")
    expect(await tagsOf(root, [mend, "rm checks/mine"])).toBe("Blocked Blocked")
  })

  it("is not the agent's where git has put another file of that name in its place", async () => {
    const { root } = team()
    sh(
      root,
      "git switch -qc theirs; echo theirs > schema/2.sql; git add -A; git commit -qm theirs; git switch -q feature"
    )
    const steps = [
      `${create}; git add -A; git commit -qm new`,
      "git switch -q theirs",
      mend,
      "git switch -q feature",
      mend
    ]
    expect(await tagsOf(root, steps)).toBe("Kept Kept Blocked Kept Kept")
  })

  it("is not the agent's if it came out of a person's stash", async () => {
    const { root } = team()
    sh(root, "echo mine > schema/2.sql; git stash -qu")
    expect(await tagsOf(root, ["git stash apply -q", mend])).toBe("Kept Blocked")
  })

  it.each([
    [[create, "git stash -qu", "git stash pop -q"]],
    [[`${create}; git add -A; git commit -qm new; git switch -q main`, "git switch -q feature"]],
    [
      [
        `${create}; git add -A; git commit -qm new`,
        "git mv schema/2.sql schema/3.sql; git commit -qm moved",
        "git reset -q --hard HEAD~"
      ]
    ]
  ])("is still the agent's when git brings it back: %j", async (steps) => {
    expect(await tagsOf(team().root, [...steps, mend])).toBe([...steps, mend].map(() => "Kept").join(" "))
  })

  it("must still keep the rules on new text", async () => {
    expect(await tagsOf(team().root, ["echo 1 > new.js", "echo debugger >> new.js"])).toBe("Kept Blocked")
  })

  it("is the agent's for write tools and commands alike", async () => {
    const { root: repoRoot } = team()
    const run = (effect) => Effect.runPromise(Effect.provide(effect, [Embedded.layer, NodeContext.layer]))
    const check = (path: string) => Evidence.checkWrite({ repoRoot, path, content: "new\n" })
    await run(
      guard(
        Effect.sync(() => write(repoRoot, { "schema/2.sql": "new\n" })),
        check("schema/2.sql")
      )
    )
    expect(await tagsOf(repoRoot, [`${mend}; touch schema/3.sql checks/b`])).toBe("Kept")
    const checks = [check("schema/3.sql"), Evidence.checkRemove({ repoRoot, path: "checks/b" }), check("schema/1.sql")]
    expect((await run(Effect.forEach(checks, verdict))).map(({ _tag }) => _tag)).toEqual([
      "Upheld",
      "Upheld",
      "Blocked"
    ])
  })

  it.each([
    ["no git", ""],
    ["no commit", "git init -q"],
    ["no remote", "git init -qb master; git add -A; git commit -qm first; git switch -qc work"],
    ["a detached HEAD", "git init -qb main; git add -A; git commit -qm first; git switch -q --detach"]
  ])("is the agent's with %s", async (_, setup) => {
    const root = project(files)
    sh(root, setup)
    expect(await tagsOf(root, [create, mend, "echo x > schema/1.sql"])).toBe("Kept Kept Blocked")
  })

  it("is judged strictly once committed, and the refusal says why, if there is no base branch", async () => {
    const root = project(files)
    sh(root, "git init -qb trunk; git add -A; git commit -qm first")
    expect(await tagsOf(root, [create, mend, "git add -A; git commit -qm new"])).toBe("Kept Kept Kept")
    expect((await attempt(root, "echo 3 > schema/2.sql")).reason).toContain("no base branch was found")
  })
})
