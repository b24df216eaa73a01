import { afterEach, describe, expect, it, vi } from "@effect/vitest"
import { Effect } from "effect"
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync
} from "node:fs"
import { join, relative } from "node:path"
import * as Git from "../src/Git.js"
import { checkChangeSet } from "../src/index.js"
import { changes, reason, tagOn, test, text } from "./internal/workspace/git/support.js"
import { forbid, outcome } from "./support/calls.js"
import { commitAll, git, project, vaultProject, write } from "./support/project.js"

const judged = (repoRoot: string) =>
  outcome(Effect.flatMap(Git.workingTree({ repoRoot }), (diff) => checkChangeSet({ repoRoot, diff })))

const contentsOf = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => [name, readFileSync(join(folder, name), "hex")])

afterEach(() => vi.unstubAllEnvs())

describe("the three diffs", () => {
  const repository = () => {
    const root = commitAll(project({ edited: "1\n", gone: "1\n", staged: "1\n", ".gitignore": "ignored\n" }))
    write(root, { staged: "2\n" })
    git(root, "add", "staged")
    write(root, { edited: "2\n", "new/é b.txt": "1\n", empty: "", ignored: "1\n", "a.png": "\0\x01" })
    rmSync(join(root, "gone"))
    return root
  }

  test("the working tree has every change, and leaves .git as it was", function* () {
    const repoRoot = repository()
    const before = contentsOf(join(repoRoot, ".git"))
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual([
      "binary a.png",
      "modify edited",
      "create empty",
      "delete gone",
      "create new/é b.txt",
      "modify staged"
    ])
    expect(yield* changes(Git.staged({ repoRoot }))).toEqual(["modify staged"])
    expect(contentsOf(join(repoRoot, ".git"))).toEqual(before)
  })

  test("a range has two dots or three", function* () {
    const repoRoot = commitAll(project({ base: "" }))
    git(repoRoot, "branch", "topic")
    write(repoRoot, { "on-main": "" })
    git(commitAll(repoRoot), "checkout", "--quiet", "topic")
    write(repoRoot, { "on-topic": "" })
    git(commitAll(repoRoot), "tag", "--message=v1", "v1")
    expect(yield* changes(Git.range({ repoRoot, range: "main..v1" }))).toEqual(["delete on-main", "create on-topic"])
    expect(yield* changes(Git.range({ repoRoot, range: "main..." }))).toEqual(["create on-topic"])
  })

  test("paths are relative to a root below the top, and changes outside it are left out", function* () {
    const top = commitAll(project({ "app é/a": "1\n", "app é2/a": "1\n" }))
    write(top, { "app é/a": "2\n", "app é/b": "", "app é2/a": "2\n", outside: "" })
    const repoRoot = join(top, "app é")
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["modify a", "create b"])
    git(top, "add", "--all")
    expect(yield* changes(Git.staged({ repoRoot }))).toEqual(["modify a", "create b"])
    expect(yield* changes(Git.range({ repoRoot: join(commitAll(top), "app é"), range: "HEAD~.." }))).toEqual([
      "modify a",
      "create b"
    ])
  })

  test("a folder that is not on disk is never taken for a prefix", function* () {
    const scoped = forbid("secret")
    const scope = { source: "target.path", include: ["^src/"] }
    const config = { disciplines: [{ ...scoped, declare: { ...scoped.declare, scope } }] }
    const repoRoot = commitAll(project({ "polydeukes.config.json": config, "src/a": "" }))
    write(repoRoot, { "new/src/a": "secret\n" })
    git(commitAll(repoRoot), "checkout", "--quiet", "HEAD~")
    expect(yield* tagOn(repoRoot, text(Git.range({ repoRoot, range: "HEAD..main" })))).toBe("Upheld")
    expect(yield* tagOn(repoRoot, Effect.succeed(git(repoRoot, "diff", "HEAD..main")))).toBe("Unjudged")
  })

  test("a name with a control character is the one that rules see", function* () {
    const repoRoot = commitAll(project())
    write(repoRoot, { "\x07\b\f\v": "" })
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create \x07\b\f\v"])
  })

  test("moves, links, modes, odd names, and files that become folders", function* () {
    const repoRoot = commitAll(project({ moved: "same\n", script: "", file: "", "folder/a": "" }))
    renameSync(join(repoRoot, "moved"), join(repoRoot, "there"))
    chmodSync(join(repoRoot, "script"), 0o755)
    symlinkSync("nowhere", join(repoRoot, "link"))
    for (const name of ["file", "folder"]) rmSync(join(repoRoot, name), { recursive: true })
    write(repoRoot, { "file/a": "", folder: "", ":(glob)*": "", "-n": "" })
    writeFileSync(Buffer.concat([Buffer.from(`${repoRoot}/z`), Buffer.of(0xe9)]), "")
    expect((yield* changes(Git.workingTree({ repoRoot }))).sort()).toEqual([
      "create -n",
      "create :(glob)*",
      "create file/a",
      "create folder",
      "create link",
      "create there",
      "create z\uFFFD",
      "delete file",
      "delete folder/a",
      "delete moved",
      "modify script"
    ])
  })

  test("a submodule's uncommitted changes are seen", function* () {
    const repoRoot = project()
    write(repoRoot, { "lib/a": "1\n" })
    commitAll(join(repoRoot, "lib"))
    commitAll(repoRoot)
    write(repoRoot, { "lib/a": "2\n", "lib/é": "" })
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["modify lib/a", "create lib/é"])
  })

  test("a submodule that became a file, a link or a plain folder is changed, and one not checked out is not", function* () {
    const repoRoot = project({ "lib/a": "1\n" })
    commitAll(join(repoRoot, "lib"))
    commitAll(repoRoot)
    rmSync(join(repoRoot, "lib/.git/HEAD"))
    expect(yield* reason(Git.workingTree({ repoRoot }))).toMatch(/^Unjudged: git finds no work tree at .*lib$/)
    rmSync(join(repoRoot, "lib/.git"), { recursive: true })
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["delete lib", "create lib/a"])
    rmSync(join(repoRoot, "lib/a"))
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual([])
    rmSync(join(repoRoot, "lib"), { recursive: true })
    write(repoRoot, { lib: "1\n" })
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["delete lib", "create lib"])
    rmSync(join(repoRoot, "lib"))
    symlinkSync(".", join(repoRoot, "lib"))
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["delete lib", "create lib"])
  })

  test("an untracked repository is its files until its first commit, and then its path", function* () {
    const repoRoot = commitAll(project())
    write(repoRoot, { "new é/a": "1\n" })
    git(join(repoRoot, "new é"), "init", "--quiet")
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create new é/a"])
    commitAll(join(repoRoot, "new é"))
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create new é"])
  })

  test("during a conflict, the working tree is judged and the index is refused", function* () {
    const repoRoot = commitAll(project({ a: "1\n" }))
    git(repoRoot, "branch", "topic")
    git(repoRoot, "mv", "a", "theirs")
    git(commitAll(repoRoot), "checkout", "--quiet", "topic")
    git(repoRoot, "mv", "a", "ours")
    expect(() => git(commitAll(repoRoot), "merge", "main")).toThrow()
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual([])
    write(repoRoot, { theirs: "2\n" })
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["modify theirs"])
    expect(yield* reason(Git.staged({ repoRoot }))).toContain("the index has unmerged files")
  })

  test("GIT_INDEX_FILE is read on each run, and followed unless it is another repository's", function* () {
    const main = commitAll(project({ a: "1\n" }))
    const repoRoot = join(project(), "linked")
    git(main, "worktree", "add", "--quiet", repoRoot)
    write(repoRoot, { a: "2\n" })
    git(repoRoot, "add", "a")
    const staged = changes(Git.staged({ repoRoot }))
    for (const index of [join(main, ".git/index"), ".git/index", ""]) {
      vi.stubEnv("GIT_INDEX_FILE", index)
      expect(yield* staged).toEqual(["modify a"])
    }
    for (const index of [join(project(), "index"), join(main, ".git/worktrees/linked/index.lock")]) {
      cpSync(join(main, ".git/index"), index)
      vi.stubEnv("GIT_INDEX_FILE", index)
      expect(yield* staged).toEqual([])
    }
  })

  test("a relative TMPDIR in the work tree adds nothing", function* () {
    const repoRoot = commitAll(project({ a: "" }))
    vi.stubEnv("TMPDIR", relative(".", repoRoot))
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual([])
    expect(readdirSync(repoRoot).sort()).toEqual([".git", "a"])
  })

  test("linked work trees, SHA-256, sparse checkouts and partial clones work", function* () {
    const origin = project({ "kept/a": "1\n", "left/a": "1\n" })
    git(origin, "init", "--quiet", "--object-format=sha256", "--initial-branch=main")
    commitAll(origin)
    write(origin, { "left/a": "2\n" })
    git(commitAll(origin), "config", "uploadpack.allowFilter", "true")
    const [linked, clone] = [join(project(), "linked"), join(project(), "clone")]
    git(origin, "worktree", "add", "--quiet", linked)
    git(origin, "clone", "--quiet", "--filter=blob:none", "--sparse", `file://${origin}`, clone)
    git(clone, "sparse-checkout", "set", "--sparse-index", "kept")
    for (const repoRoot of [linked, clone]) {
      write(repoRoot, { "kept/a": "2\n" })
      expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["modify kept/a"])
      expect(yield* changes(Git.range({ repoRoot, range: "HEAD~..HEAD" }))).toEqual(["modify left/a"])
    }
  })
})

describe("nothing hides a change", () => {
  test("an untracked protected file is Blocked, the same on every run", function* () {
    const root = commitAll(project({ "polydeukes.config.yaml": { protectedPaths: ["vault", ".polydeukes"] } }))
    write(root, { "vault/new": "" })
    const expected = { _tag: "Blocked", reason: "staged-write would modify protected path vault/new\n" }
    expect([yield* judged(root), yield* judged(root)]).toEqual([expected, expected])
    expect(git(root, "ls-files")).toBe("polydeukes.config.yaml\n")
  })

  test("no setting or variable changes the text", function* () {
    const repoRoot = commitAll(project({ "é/a": "1\n\n2\n3\n", moved: "same\n" }))
    write(repoRoot, { "é/a": "1\n\ntwo\n3\n", untracked: "1\n", staged: "1\n" })
    git(repoRoot, "mv", "moved", "there")
    git(repoRoot, "add", "staged")
    const all = Effect.all([Git.workingTree({ repoRoot }), Git.staged({ repoRoot })].map(text))
    const expected = yield* all
    expect(expected[0]).toContain("+two")

    const home = project({
      ignore: "*\n",
      attributes: "* -diff\n",
      order: "untracked\n",
      "git/attributes": "* -diff\n"
    })
    const settings = [
      "diff.mnemonicPrefix=true",
      "diff.noprefix=true",
      "diff.srcPrefix=x/",
      "color.ui=always",
      "color.diff=always",
      "diff.external=true",
      "diff.renames=copies",
      "diff.context=0",
      "diff.algorithm=patience",
      "diff.relative=true",
      "diff.suppressBlankEmpty=true",
      `diff.orderFile=${home}/order`,
      "core.quotePath=false",
      "core.abbrev=20",
      "core.bigFileThreshold=1",
      `core.excludesFile=${home}/ignore`,
      `core.attributesFile=${home}/attributes`,
      "status.showUntrackedFiles=no",
      "core.fsmonitor=true",
      "core.splitIndex=true",
      "core.ignoreStat=true"
    ]
    for (const setting of settings) {
      git(repoRoot, "config", ...setting.split("="))
      git(repoRoot, "config", "--file", join(home, ".gitconfig"), ...setting.split("="))
    }
    write(repoRoot, { ".git/info/exclude": "*\n", ".git/info/attributes": "* binary\n" })
    const elsewhere = commitAll(project())
    const variables = {
      HOME: home,
      XDG_CONFIG_HOME: home,
      GIT_EXTERNAL_DIFF: "true",
      GIT_DIFF_OPTS: "-u0",
      GIT_DIR: `${elsewhere}/.git`,
      GIT_WORK_TREE: elsewhere,
      GIT_CONFIG_PARAMETERS: "'diff.noprefix=true'",
      GIT_ICASE_PATHSPECS: "1",
      GIT_TRACE: "1"
    }
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value)
    expect(yield* all).toEqual(expected)
  })

  for (const attribute of ["-diff", "binary", "diff=blank"]) {
    test(`a content rule fires behind ${attribute}`, function* () {
      const config = { disciplines: [forbid("secret")] }
      const root = commitAll(
        project({ "polydeukes.config.json": config, ".gitattributes": `*.txt ${attribute}\n`, "a.txt": "" })
      )
      git(root, "config", "diff.blank.textconv", "true")
      write(root, { "a.txt": "a secret\n" })
      expect(yield* judged(root)).toMatchObject({ _tag: "Blocked", reason: expect.stringContaining("found a secret") })
    })
  }

  for (const flag of ["--assume-unchanged", "--skip-worktree"]) {
    test(`a file marked ${flag} is still read`, function* () {
      const root = commitAll(vaultProject({ "vault/a": "1\n" }))
      git(root, "update-index", flag, "vault/a")
      write(root, { "vault/a": "2\n" })
      expect((yield* judged(root))._tag).toBe("Blocked")
      rmSync(join(root, "vault/a"))
      expect(yield* changes(Git.workingTree({ repoRoot: root }))).toEqual(["delete vault/a"])
    })
  }

  test("a new .gitignore cannot hide itself, though one above can", function* () {
    const repoRoot = commitAll(project({ ".gitignore": "cache\n" }))
    write(repoRoot, { "vault/.gitignore": "*\n", "vault/new": "", "cache/.gitignore": "*\n" })
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create vault/.gitignore"])
  })

  it.live.skipIf(process.platform === "darwin")("core.ignoreCase hides no new file", () =>
    Effect.gen(function* () {
      const repoRoot = commitAll(project({ a: "" }))
      git(repoRoot, "config", "core.ignoreCase", "true")
      write(repoRoot, { A: "" })
      expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create A"])
    })
  )

  test("an edit that keeps the size and the time of the index is seen", function* () {
    const repoRoot = commitAll(project({ a: "1\n" }))
    write(repoRoot, { a: "2\n" })
    const { mtime } = statSync(join(repoRoot, ".git/index"))
    utimesSync(join(repoRoot, "a"), mtime, mtime)
    yield* Effect.sleep(1100)
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["modify a"])
  })
})

describe("a failed git is no empty diff", () => {
  test("before the first commit, everything is new", function* () {
    const repoRoot = project({ a: "", b: "" })
    git(repoRoot, "init", "--quiet")
    expect(yield* changes(Git.staged({ repoRoot }))).toEqual([])
    git(repoRoot, "add", "a")
    expect(yield* changes(Git.staged({ repoRoot }))).toEqual(["create a"])
    expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create a", "create b"])
  })

  test("no repository, a bad range, a damaged one and no git are Unjudged", function* () {
    expect(yield* reason(Git.workingTree({ repoRoot: project() }))).toMatch(/^Unjudged: .*not a git repository/)
    for (const repoRoot of ["", undefined]) expect(yield* reason(Git.staged({ repoRoot }))).toContain("repoRoot")
    const repoRoot = commitAll(project({ a: "" }))
    for (const range of ["nope..HEAD", "HEAD", "..", "--output=x..HEAD", "^HEAD..HEAD", "HEAD:a..HEAD:a"]) {
      expect(yield* reason(Git.range({ repoRoot, range }))).toMatch(/^Unjudged/)
    }
    write(repoRoot, { ".git/refs/heads/main": "garbage" })
    expect(yield* reason(Git.workingTree({ repoRoot }))).toMatch(/^Unjudged/)
    vi.stubEnv("PATH", project())
    expect(yield* reason(Git.staged({ repoRoot }))).toBe("Unjudged: no git on PATH")
  })

  test("a root that the repository ignores is Unjudged", function* () {
    const top = commitAll(project({ ".gitignore": "scratch\n", "scratch/app/a": "" }))
    for (const diff of [Git.workingTree, Git.staged, Git.range]) {
      expect(yield* reason(diff({ repoRoot: join(top, "scratch/app"), range: "HEAD..HEAD" }))).toContain("ignored")
    }
  })

  test("so is one whose core.worktree points elsewhere", function* () {
    const repoRoot = commitAll(project({ a: "1\n" }))
    git(repoRoot, "config", "core.worktree", project({ a: "1\n" }))
    write(repoRoot, { a: "2\n" })
    expect(yield* reason(Git.workingTree({ repoRoot }))).toContain("no work tree")
  })

  test("so is a folder that git cannot list", function* () {
    // Too long a path stops root too, where permissions would not.
    const deep = Array(12).fill("x".repeat(200)).join("/")
    const repoRoot = commitAll(project())
    write(repoRoot, { [`lower/${deep}/a`]: "" })
    mkdirSync(join(repoRoot, deep), { recursive: true })
    renameSync(join(repoRoot, "lower"), join(repoRoot, deep, "lower"))
    const result = yield* Effect.merge(Git.workingTree({ repoRoot }))
    renameSync(join(repoRoot, deep, "lower"), join(repoRoot, "lower"))
    expect(result).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("could not open directory") })
  })

  test("a range with no merge base says so", function* () {
    const repoRoot = commitAll(project({ a: "" }))
    git(repoRoot, "checkout", "--quiet", "--orphan", "unrelated")
    write(repoRoot, { b: "" })
    expect(yield* reason(Git.range({ repoRoot: commitAll(repoRoot), range: "main..." }))).toContain("shallow clone")
  })
})
