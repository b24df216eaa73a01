import { afterEach, describe, expect, vi } from "@effect/vitest"
import { Effect } from "effect"
import { cpSync, linkSync, rmSync } from "node:fs"
import { join } from "node:path"
import * as Evidence from "../../../../src/Evidence.js"
import * as Git from "../../../../src/Git.js"
import { verdict } from "../../../../src/index.js"
import { readOnly } from "../../../../src/internal/engine/recipes/recipes.js"
import { create, inputOf, judge, shell } from "../../../support/calls.js"
import { commitAll, git, linked, project, write } from "../../../support/project.js"
import { tagOn, test } from "../git/support.js"

const tagOf = (check) => Effect.map(verdict(check), ({ _tag }) => _tag)
const writing = (repoRoot, path, more = {}) => tagOf(Evidence.checkWrite({ repoRoot, path, content: "new", ...more }))

const locking = (glob: string) => ({ disciplines: [readOnly([glob], {})] })
const ruled = (config, files = {}) => project({ "polydeukes.config.yaml": config, ...files })

afterEach(() => vi.unstubAllEnvs())

describe("a guarded link has one verdict everywhere", () => {
  for (const [name, config, links, target] of [
    ["read-only", locking("CLAUDE.md"), { "CLAUDE.md": "AGENTS.md" }, "AGENTS.md"],
    ["protected", { protectedPaths: ["é b"] }, { "é b": "docs/a" }, "docs/a"],
    ["to a folder", locking("vault/"), { vault: "store" }, "store/deep/key"],
    ["in a guarded folder", { protectedPaths: ["a/vault"] }, { "a/vault/in/key": "../../../key" }, "key"],
    ["in a chain", locking("a"), { a: "x/b", "x/b": "../c" }, "c"],
    ["on the way to a guarded file", locking("docs/policy.md"), { docs: "site/pages" }, "site/pages/policy.md"],
    ["that a wildcard matches", locking("**/*.lock"), { "apps/web/x.lock": "../../shared" }, "shared"]
  ] as const) {
    test(name, function* () {
      const repoRoot = commitAll(linked(ruled(config, { [target]: "old", "site/pages/free": "" }), links))
      write(repoRoot, { "site/pages/free": "new" })
      expect(yield* writing(repoRoot, "site/pages/free")).toBe("Upheld")
      expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Upheld")

      const tags = [yield* writing(repoRoot, target), yield* tagOf(Evidence.checkRemove({ repoRoot, path: target }))]
      write(repoRoot, { [target]: "new" })
      git(repoRoot, "add", "--all")
      for (const diff of [Git.workingTree, Git.staged, Git.since]) {
        tags.push(yield* tagOn(repoRoot, diff({ repoRoot, revision: "HEAD" })))
      }
      commitAll(repoRoot)
      for (const link of Object.keys(links)) rmSync(join(repoRoot, link))
      const [commit] = yield* Git.commits({ repoRoot, range: "HEAD~.." })
      for (const diff of [commit.diff, Git.range({ repoRoot, range: "HEAD~.." })])
        tags.push(yield* tagOn(repoRoot, diff))
      expect(tags).toEqual(Array(7).fill("Blocked"))
    })
  }

  test("one that git does not track, and one whose target is yet to be made", function* () {
    const repoRoot = linked(commitAll(ruled(locking(".git/hooks"))), { ".git/hooks/pre-push": "../../check.sh" })
    expect(yield* writing(repoRoot, "check.sh")).toBe("Blocked")
    write(repoRoot, { "check.sh": "" })
    expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Blocked")
  })

  test("one that comes or goes between two writes, and one that a layer guards", function* () {
    const repoRoot = ruled(locking("vault"), { "vault/key": "", layer: locking("b") })
    yield* Effect.sleep(50)
    expect(yield* writing(repoRoot, "a")).toBe("Upheld")
    expect(yield* writing(linked(repoRoot, { "vault/link": "../a", b: "a" }), "a")).toBe("Blocked")
    rmSync(join(repoRoot, "vault/link"))
    expect(yield* writing(repoRoot, "a")).toBe("Upheld")
    expect(yield* writing(repoRoot, "a", { configLayer: "layer" })).toBe("Blocked")
  })

  test("an installed package, or a link to the root, guards none of the source", function* () {
    const root = ruled({ protectedPaths: ["node_modules", "up"] }, { "lib/a": "" })
    expect(yield* writing(linked(root, { "node_modules/lib": "../lib", up: "." }), "lib/a")).toBe("Upheld")
  })
})

describe("among many files", () => {
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`a/${index}`, ""]))
  const large = () => ruled(locking("**/CLAUDE.md"), { ...many, "docs/rules.md": "old", "a/b/c/AGENTS.md": "" })
  const link = { "a/b/c/é/CLAUDE.md": "../../../../docs/rules.md" }

  for (const [name, init, then] of [
    ["as git makes it", [], ["status"]],
    ["with longer entries", [], ["update-index", "--skip-worktree", "a/1", "a/b/c/é/CLAUDE.md"]],
    ["of version 4", [], ["update-index", "--index-version", "4"]],
    ["that is split", [], ["update-index", "--split-index"]],
    ["with SHA-256", ["--object-format=sha256"], ["status"]]
  ]) {
    test(`a far link is found in an index ${name}`, function* () {
      const repoRoot = linked(large(), link)
      git(repoRoot, "init", "--quiet", ...init)
      git(commitAll(repoRoot), ...then)
      expect([yield* writing(repoRoot, "docs/rules.md"), yield* writing(repoRoot, "a/1")]).toEqual([
        "Blocked",
        "Upheld"
      ])
    })
  }

  test("a far link is found as soon as git tracks it, also in a submodule", function* () {
    const repoRoot = commitAll(large())
    expect(yield* writing(repoRoot, "docs/rules.md")).toBe("Upheld")
    commitAll(join(linked(repoRoot, link), "a/b"))
    git(repoRoot, "rm", "-r", "--cached", "a/b")
    git(repoRoot, "submodule", "add", "./a/b", "a/b")
    commitAll(repoRoot)
    expect(yield* writing(repoRoot, "docs/rules.md")).toBe("Blocked")
  })

  test("a far link is found from a root below the repository's top", function* () {
    const top = project()
    cpSync(large(), join(top, "é app"), { recursive: true })
    const repoRoot = linked(join(top, "é app"), link)
    commitAll(top)
    expect(yield* writing(repoRoot, "docs/rules.md")).toBe("Blocked")
  })

  test("a far link is found by a diff of the working tree", function* () {
    const repoRoot = commitAll(linked(large(), link))
    write(repoRoot, { "docs/rules.md": "new" })
    expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Blocked")
  })

  test("a far hard link is found", function* () {
    const repoRoot = large()
    linkSync(join(repoRoot, "docs/rules.md"), join(repoRoot, "a/b/c/CLAUDE.md"))
    expect(yield* writing(repoRoot, "docs/rules.md")).toBe("Blocked")
  })
})

test("a hard link to a guarded file may be removed, and not written", function* () {
  const repoRoot = ruled(locking("vault"), { "vault/key": "", free: "" })
  for (const name of ["vault/key", "free"]) linkSync(join(repoRoot, name), join(repoRoot, `${name.at(0)}-twin`))
  expect([yield* writing(repoRoot, "v-twin"), yield* writing(repoRoot, "f-twin")]).toEqual(["Blocked", "Upheld"])
  expect(yield* tagOf(Evidence.checkRemove({ repoRoot, path: "v-twin" }))).toBe("Upheld")
})

test("a second config counts as a change to the first", function* () {
  expect(yield* writing(ruled({}), "polydeukes.config.json")).toBe("Blocked")
})

for (const spelling of ["~", "$HOME", "${HOME}"]) {
  test(`a protected path under ${spelling} is guarded where it really is`, function* () {
    const config = { protectedPaths: [".ssh", ".aws", "app/secret", ""].map((name) => `${spelling}/${name}`) }
    const narrow = { protectedPaths: config.protectedPaths.slice(0, -1) }
    const home = linked(project({ "app/polydeukes.config.yaml": narrow, "dotfiles/aws/key": "" }), {
      ".aws": "dotfiles/aws"
    })
    const root = join(home, "app")
    vi.stubEnv("HOME", home)
    for (const path of [`${home}/.ssh/config`, "../.ssh/config", "secret", "../dotfiles/aws/key"]) {
      expect([path, yield* writing(root, path)]).toEqual([path, "Blocked"])
    }
    for (const call of [create(`${home}/.ssh/a`), create("secret"), shell("rm ../.ssh/a"), shell("rm ~/.ssh/a")]) {
      expect((yield* judge(root, inputOf(call)))._tag).toBe("Blocked")
    }
    for (const path of ["../.sshd", ".ssh/config"]) expect(yield* writing(root, path)).toBe("Upheld")
    write(root, { "polydeukes.config.yaml": config })
    expect([yield* writing(root, "../.sshd"), yield* writing(root, "a")]).toEqual(["Blocked", "Upheld"])
  })
}
