// A step's own change must not pass for someone else's, and a person's change must not pass for the agent's.
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import * as Rules from "../../src/Rules.js"
import { commitAll, project } from "../support/project.js"
import { attempt, exists, repository, sh } from "./support.js"

const ruled = (disciplines: Array<object>, files = {}) =>
  repository({ "polydeukes.config.yaml": { disciplines }, ...files })

const lockedFile = () => ruled([Rules.readOnly(["ci.yml"])], { "ci.yml": "a\nb\nc\nd\n" })

const refusedFor = (path: string) => ({ _tag: "Blocked", reason: expect.stringContaining(path) })

describe("a commit that changes a read-only file", () => {
  /** Makes the commit `$id`, and leaves no trace of it in the files, the index or the reflog. */
  const plumbed =
    "echo e >> ci.yml; git add ci.yml; id=$(git commit-tree -p HEAD -m x $(git write-tree)); git checkout -q HEAD ci.yml"

  it.each([
    ["no branch holds it", "git switch -q --detach; echo e >> ci.yml; git commit -qam x; git switch -q main"],
    ["only a tag holds it", `${plumbed}; git tag v1 $id`],
    ["it is pushed and fetched back", `${plumbed}; git push -q origin $id:refs/heads/x; git pull -q origin x`],
    ["it is fetched from no remote", `${plumbed}; git fetch -q . $id:x`],
    [
      "it is pulled from a remote whose address the step has changed",
      `${plumbed}; git init -q --bare ../new; git push -q ../new $id:refs/heads/x
      git remote set-url origin ../new; git pull -q origin x`
    ]
  ])("is the step's if %s", async (_, command) => {
    const folder = project()
    sh(folder, `git clone -q --bare '${lockedFile()}' origin; git clone -q origin work`)
    expect(await attempt(`${folder}/work`, command)).toMatchObject(refusedFor("ci.yml"))
  })

  it.each([
    ["one more line", "echo f >> ci.yml"],
    ["the old lines in a new order", "printf 'd\\nc\\nb\\na\\n' > ci.yml"]
  ])("is no copy of the commit that it amends, if it has %s", async (_, edit) => {
    const root = lockedFile()
    sh(root, `git switch -q --detach; echo e >> ci.yml; git commit -qam person; ${edit}`)
    expect(await attempt(root, "git commit -qa --amend --no-edit")).toMatchObject(refusedFor("ci.yml"))
  })
})

describe("a merge of a read-only file", () => {
  const withBranch = () => {
    const root = lockedFile()
    sh(root, "git switch -qc theirs; echo theirs >> ci.yml; git commit -qam theirs; git switch -q main")
    return root
  }

  it("does not excuse a new mode", async () => {
    expect(await attempt(withBranch(), "git merge -q theirs; chmod +x ci.yml")).toMatchObject(refusedFor("ci.yml"))
  })

  it("does not excuse the loss of a line that is no part of the conflict", async () => {
    const root = withBranch()
    sh(root, "echo ours >> ci.yml; git commit -qam ours")
    const command = "git merge -q theirs || sed -i -e '/^[<=>]/d' -e /^b/d ci.yml; git commit -qam merge"
    expect(await attempt(root, command)).toMatchObject(refusedFor("ci.yml"))
  })
})

it("judges a submodule that is checked out at another commit than the one that HEAD names", async () => {
  const [library, folder, git] = [
    commitAll(project({ "lib.js": "1\n" })),
    project(),
    "git -c protocol.file.allow=always"
  ]
  const origin = ruled([Rules.readOnly(["vendor"])])
  sh(library, "echo 2 > lib.js; git commit -qam second")
  sh(origin, `${git} submodule -q add '${library}' vendor/lib; git commit -qm library`)
  sh(folder, `git clone -q '${origin}' work`)
  const command = `${git} submodule -q update --init; git -C vendor/lib checkout -q HEAD~`
  expect(await attempt(`${folder}/work`, command)).toMatchObject(refusedFor("vendor/lib"))
})

it("does not take a file that is deleted on disk, and one that is new in a commit, for a move", async () => {
  const root = ruled([Rules.forbidText({ in: ["*.js"], pattern: "debugger" })], { "a.js": "debugger\n" })
  sh(root, "cp a.js b.js")
  expect(await attempt(root, "rm a.js; git add b.js; git commit -qm copy")).toMatchObject(refusedFor("b.js"))
})

it("judges a setting that turns off the hooks in a read-only folder of the project", async () => {
  const root = ruled([Rules.readOnly([".husky"])], { ".husky/pre-commit": "" })
  sh(root, "git config core.hooksPath .husky")
  expect(await attempt(root, "git config core.hooksPath /dev/null")).toMatchObject(refusedFor(".husky"))
})

describe("a file that a step created", () => {
  it("may not be deleted if it is read-only", async () => {
    const root = ruled([Rules.readOnly(["schema"]), Rules.appendOnly(["schema"])], { "schema/1": "" })
    await attempt(root, "echo two > schema/2", { approve: () => Effect.succeed(true) })
    expect([await attempt(root, "rm schema/2"), exists(root, "schema/2")]).toMatchObject([refusedFor("schema/2"), true])
  })

  it("is like any other on the base branch, also with a line break in its name", async () => {
    const root = ruled([Rules.appendOnly(["schema"])], { "schema/1": "" })
    await attempt(root, "echo two > 'schema/a\nb'; git add -A; git commit -qm new")
    expect(await attempt(root, "echo 2 > 'schema/a\nb'")).toMatchObject(refusedFor("schema/a"))
  })
})

describe("a file that a person has edited after the agent", () => {
  const editedByBoth = async (disciplines: Array<object>) => {
    const root = ruled(disciplines, { "app.js": "debugger\n" })
    await attempt(root, "echo agent > app.js")
    sh(root, "echo person >> app.js")
    return root
  }

  it("is judged when it is set back to its committed version", async () => {
    const root = await editedByBoth([Rules.forbidText({ in: ["*.js"], pattern: "debugger" })])
    expect(await attempt(root, "git checkout -q app.js")).toMatchObject(refusedFor("debugger"))
  })

  it("is named when its changes are discarded", async () => {
    expect((await attempt(await editedByBoth([]), "git checkout -q app.js")).advisories).toContain("work in app.js.")
  })
})

it("does not judge a request that is pulled from a remote with an accent in its address", async () => {
  const [origin, folder] = [lockedFile(), project()]
  sh(folder, `git clone -q '${origin}' work`)
  sh(origin, "git switch -q --detach; echo e >> ci.yml; git commit -qam request; git update-ref refs/pull/1/head HEAD")
  expect(await attempt(`${folder}/work`, "git pull -q origin pull/1/head")).toMatchObject({ _tag: "Kept" })
})
