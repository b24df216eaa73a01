import * as NodeContext from "@effect/platform-node/NodeContext"
import { SystemError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { execFileSync } from "node:child_process"
import { chmodSync, truncateSync } from "node:fs"
import { basename, join } from "node:path"
import * as Embedded from "../src/Embedded.js"
import * as Evidence from "../src/Evidence.js"
import { checkCovenant, guard, verdict } from "../src/index.js"
import * as Rules from "../src/Rules.js"
import { linked, project, vaultProject } from "./support/project.js"

const layer = Layer.merge(Embedded.layerWith({ dryRun: true }), NodeContext.layer)

const test = (name, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layer))

const judge = (build, options) =>
  verdict(Effect.flatMap(build(options), (input) => checkCovenant({ repoRoot: options.repoRoot, input })))
const write = (repoRoot, path, more = {}) => judge(Evidence.write, { repoRoot, path, content: "new\n", ...more })
const remove = (repoRoot, path, more = {}) => judge(Evidence.remove, { repoRoot, path, ...more })
const shell = (repoRoot, command, more = {}) => judge(Evidence.shell, { repoRoot, command, ...more })

const changes = (built) => Effect.map(built, ({ toolCalls }) => toolCalls.map(({ fileChange }) => fileChange))

const upheld = { _tag: "Upheld", advisories: "" }
const blocked = (text) => ({ _tag: "Blocked", reason: expect.stringContaining(text) })
const unjudged = (text, kind = "InvalidInput") => ({ _tag: "Unjudged", kind, reason: expect.stringContaining(text) })

const protecting = (...protectedPaths) => ({ "polydeukes.config.yaml": { protectedPaths } })

const noNewTodo = {
  id: "no-new-todo",
  enforce: "block",
  declare: {
    mechanism: "added-only",
    supply: { pre: "empty", post: "empty" },
    extract: {
      before: [
        { op: "source", of: "pre" },
        { op: "allMatches", re: "TODO \\w+" }
      ],
      after: [
        { op: "source", of: "post" },
        { op: "allMatches", re: "TODO \\w+" }
      ],
      added: [{ op: "onlyIn", of: "after", notIn: "before" }]
    },
    relate: [{ id: "none", relation: { op: "empty", of: "added" }, message: "adds {key}" }]
  }
}
const todoProject = (files) => project({ "polydeukes.config.yaml": { disciplines: [noNewTodo] }, ...files })

const binary = Uint8Array.of(0x89, 0, ...Buffer.from("TODO hidden"))

describe("the roster", () => {
  test("brings protected paths to bear on a write, a delete and a command", function* () {
    const root = vaultProject({ "vault/key": "k", free: "f" })
    expect(yield* write(root, "vault/key")).toMatchObject(blocked("write would modify protected path vault/key"))
    expect(yield* remove(root, "vault/key")).toMatchObject(blocked("delete would modify protected path vault/key"))
    expect(yield* shell(root, "rm vault/key")).toMatchObject(blocked("rm mentions protected path vault"))
    for (const free of [write(root, "free"), remove(root, "free"), shell(root, "rm free")]) {
      expect(yield* free).toMatchObject(upheld)
    }
  })

  test("follows the tool's name, and the actor and session are passed on", function* () {
    const repoRoot = vaultProject()
    expect(yield* write(repoRoot, "vault/a", { tool: "Save" })).toMatchObject(blocked("Save would modify"))
    expect(yield* shell(repoRoot, "rm vault", { tool: "Bash" })).toMatchObject(blocked("vault"))
    const around = { actor: { agentType: "tester" }, session: { userMessages: [], toolCalls: [{ name: "read" }] } }
    expect(yield* Evidence.write({ repoRoot, path: "a", content: "", ...around })).toMatchObject(around)
  })
})

describe("the pre-image", () => {
  test("tells what a write adds from what was there", function* () {
    const root = todoProject({ "a.txt": "TODO old\n" })
    expect(yield* write(root, "a.txt", { content: "more\nTODO old\n" })).toMatchObject(upheld)
    expect(yield* write(root, "b.txt", { content: "TODO old\n" })).toMatchObject(blocked("adds TODO old"))
  })

  for (const pre of ["", "\uFEFFTODO old\n", "a\r\nTODO old\r\n", "TODO old é😀"]) {
    test(`is exactly ${JSON.stringify(pre)}`, function* () {
      const repoRoot = todoProject({ "my é.txt": pre })
      const path = "my é.txt"
      expect(yield* changes(Evidence.write({ repoRoot, path, content: Buffer.from(pre) }))).toEqual([
        { kind: "modify", path, pre, post: pre }
      ])
      expect(yield* changes(Evidence.remove({ repoRoot, path }))).toEqual([{ kind: "delete", path, pre }])
      expect(yield* write(repoRoot, path, { content: pre })).toMatchObject(upheld)
    })
  }

  test("is absent only for a missing file", function* () {
    const repoRoot = vaultProject()
    const path = "new/deep/a"
    expect(yield* changes(Evidence.write({ repoRoot, path, content: "x" }))).toEqual([
      { kind: "create", path, post: "x" }
    ])
    expect(yield* changes(Evidence.remove({ repoRoot, path }))).toEqual([{ kind: "delete", path }])
  })
})

describe("paths", () => {
  test("become relative to the root, also one reached through a link", function* () {
    const real = vaultProject({ "src/a": "old" })
    const alias = join(linked(project(), { alias: real }), "alias")
    for (const repoRoot of [real, alias]) {
      for (const path of ["./src//a", "src/x/../a", join(real, "src/a"), join(alias, "src/a")]) {
        expect(yield* changes(Evidence.write({ repoRoot, path, content: "x" }))).toContainEqual({
          kind: "modify",
          path: "src/a",
          pre: "old",
          post: "x"
        })
        expect(yield* write(repoRoot, path)).toMatchObject(upheld)
      }
      expect(yield* write(repoRoot, join(alias, "vault/a"))).toMatchObject(blocked("path vault/a"))
    }
  })

  test("do not match a folder above the root", function* () {
    const root = join(project({ "vault/repo/polydeukes.config.yaml": { protectedPaths: ["vault"] } }), "vault/repo")
    expect(yield* write(root, join(root, "a"))).toMatchObject(upheld)
  })

  test("outside the root meet only entries that start with / or ..", function* () {
    const outside = project()
    const root = project(protecting("vault", join(outside, "one"), `../${basename(outside)}/two`))
    linked(root, { out: outside })
    for (const folder of [outside, `../${basename(outside)}`, "out"]) {
      expect(yield* write(root, `${folder}/one`)).toMatchObject(blocked("one"))
      expect(yield* write(root, `${folder}/two`)).toMatchObject(blocked("two"))
    }
    expect(yield* write(root, join(outside, "vault/a"))).toMatchObject(upheld)
  })

  test("that leave the root and come back are inside", function* () {
    const root = vaultProject()
    const outside = linked(project(), { in: join(root, "vault") })
    expect(yield* write(root, `../${basename(root)}/vault/a`)).toMatchObject(blocked("path vault/a"))
    expect(yield* write(root, join(outside, "in/a"))).toMatchObject(blocked("path vault/a"))
  })

  test("reach the session's transcript under any name", function* () {
    const real = linked(vaultProject({ "t.jsonl": "{}" }), { log: "t.jsonl" })
    const alias = join(linked(project(), { alias: real }), "alias")
    for (const evidencePath of ["t.jsonl", join(real, "t.jsonl"), join(alias, "t.jsonl"), join(real, "log")]) {
      const session = { userMessages: [], toolCalls: [], evidencePath }
      for (const path of ["t.jsonl", "log"]) {
        expect(yield* write(alias, path, { session })).toMatchObject(blocked("session transcript"))
      }
      expect(yield* remove(alias, evidencePath, { session })).toMatchObject(blocked("session transcript"))
      expect(yield* write(alias, "other", { session })).toMatchObject(upheld)
    }
  })
})

describe("links", () => {
  const cases = {
    "to a file": [{ a: "vault/key" }, "a"],
    "that dangles": [{ a: "vault/new/file" }, "a"],
    "in a chain": [{ a: "sub/b", "sub/b": "../c", c: "vault/key" }, "a"],
    "in a parent folder": [{ "sub/dir": "../vault" }, "sub/dir/new"],
    "that dangles in a parent folder": [{ dir: "vault/missing" }, "dir/deep/new"],
    "out of a protected folder": [{ "vault/out": "../free" }, "vault/out"],
    "that is protected only midway": [{ a: "vault/out", "vault/out": "../free" }, "a"],
    "before .., as the system reads it": [{ dir: "vault/inner" }, "dir/../key"],
    "before .., as path.resolve reads it": [{ dir: "deep/inner", a: "vault/key" }, "dir/../a"],
    "after a missing folder and ..": [{ a: "vault/key" }, "missing/../a"]
  }
  for (const [name, [links, path]] of Object.entries(cases)) {
    test(`a write through one ${name} is judged`, function* () {
      const files = { "vault/key": "k", "vault/inner/x": "", "deep/inner/x": "", free: "f" }
      expect(yield* write(linked(vaultProject(files), links), path)).toMatchObject(blocked("path vault/"))
      expect(yield* write(linked(project({ ...files, ...protecting("z") }), links), path)).toMatchObject(upheld)
    })
  }

  test("both names carry the target's text", function* () {
    const repoRoot = linked(vaultProject({ b: "old" }), { a: "b" })
    expect(yield* changes(Evidence.write({ repoRoot, path: "a", content: "x" }))).toEqual(
      ["a", "b"].map((path) => ({ kind: "modify", path, pre: "old", post: "x" }))
    )
  })

  test("each reading of link/../x has its own pre-image", function* () {
    const repoRoot = linked(vaultProject({ x: "top", "deep/x": "deep", "deep/inner/y": "" }), { link: "deep/inner" })
    expect(yield* changes(Evidence.write({ repoRoot, path: "link/../x", content: "" }))).toMatchObject([
      { path: "x", pre: "top" },
      { path: "deep/x", pre: "deep" }
    ])
  })

  test(".. from a linked root is read from both its places", function* () {
    const root = vaultProject()
    const beside = linked(project(), { alias: root, back: join(root, "vault") })
    expect(yield* write(join(beside, "alias"), "../back/a")).toMatchObject(blocked("path vault/a"))
  })

  test("a loop, or a target that is not UTF-8, is Unjudged", function* () {
    const root = linked(vaultProject(), { a: "b", b: "a", latin: Buffer.of(0xe9) })
    expect(yield* write(root, "a")).toMatchObject(unjudged("too many links"))
    expect(yield* write(root, "a/x")).toMatchObject(unjudged("too many links"))
    expect(yield* write(root, "latin")).toMatchObject(unjudged("not UTF-8"))
  })

  test("a delete takes the link itself, but follows its folders and a final slash", function* () {
    const root = linked(vaultProject({ "vault/key": "k" }), { a: "vault/key", dir: "vault", loop: "loop" })
    for (const path of ["a", "dir", "loop"]) expect(yield* remove(root, path)).toMatchObject(upheld)
    expect(yield* remove(root, "dir/key")).toMatchObject(blocked("path vault/key"))
    expect(yield* remove(root, "dir/")).toMatchObject(unjudged("not a regular file"))
  })

  test("one that cannot be read is not taken for a plain file", function* () {
    const root = linked(vaultProject({ "vault/key": "k" }), { a: "vault/key" })
    const error = new SystemError({ reason: "Unknown", module: "FileSystem", method: "readLink", description: "EIO" })
    const failing = { ...(yield* FileSystem), readLink: () => Effect.fail(error) }
    expect(yield* Effect.provideService(write(root, "a"), FileSystem, failing)).toMatchObject(unjudged("EIO"))
  })
})

describe("what cannot be read is Unjudged", () => {
  // Modes do not bind root.
  const unprivileged = (effect) =>
    process.geteuid() === 0
      ? Effect.acquireUseRelease(
          Effect.sync(() => process.seteuid(65534)),
          () => effect,
          () => Effect.sync(() => process.seteuid(0))
        )
      : effect

  test("a file or a folder without permission", function* () {
    const root = vaultProject({ open: "o", closed: "c", "shut/a": "a" })
    for (const [name, mode] of Object.entries({ ".": 0o755, closed: 0, shut: 0 })) chmodSync(join(root, name), mode)
    const [open, ...refused] = yield* unprivileged(
      Effect.all([write(root, "open"), write(root, "closed"), remove(root, "closed"), write(root, "shut/new")])
    )
    chmodSync(join(root, "shut"), 0o755)
    expect(open).toMatchObject(upheld)
    for (const outcome of refused) expect(outcome).toMatchObject(unjudged("permission denied"))
  })

  test("a folder or a FIFO", function* () {
    const root = vaultProject({ "dir/a": "" })
    execFileSync("mkfifo", [join(root, "pipe")])
    for (const path of ["dir", "pipe", "", "."]) {
      expect(yield* write(root, path)).toMatchObject(unjudged("not a regular file"))
      expect(yield* remove(root, path)).toMatchObject(unjudged("not a regular file"))
    }
  })

  test("a path that no file can have, or a missing root", function* () {
    const root = vaultProject({ file: "" })
    for (const path of ["file/a", "a\0b", "a".repeat(300)]) {
      expect(yield* write(root, path)).toMatchObject(unjudged("cannot read"))
    }
    expect(yield* write(join(root, "gone"), "a")).toMatchObject(unjudged("cannot enter the root"))
  })

  test("text past the size limit, though not a binary file", function* () {
    const size = 64 * 1024 * 1024 + 1
    const root = vaultProject({ text: "a".repeat(8000), binary })
    for (const name of ["text", "binary"]) truncateSync(join(root, name), size)
    expect(yield* write(root, "text")).toMatchObject(unjudged("64 MiB", "TooLarge"))
    expect(yield* write(root, "a", { content: Buffer.alloc(size, "a") })).toMatchObject(unjudged("64 MiB", "TooLarge"))
    expect(yield* write(root, "binary")).toMatchObject(upheld)
  })
})

test("a missing or mistyped option is refused by name", function* () {
  const repoRoot = vaultProject()
  for (const [built, name] of [
    [Evidence.write({ root: repoRoot, path: "a", content: "" }), "repoRoot"],
    [Evidence.write({ repoRoot, path: "a" }), "content"],
    [Evidence.remove({ repoRoot: "", path: "a" }), "repoRoot"],
    [Evidence.remove({ repoRoot, path: 1 }), "path"],
    [Evidence.shell({ repoRoot, command: "ls", env: { A: 1 } }), "env.A"]
  ]) {
    expect(yield* Effect.flip(built)).toMatchObject(unjudged(`options.${name}`))
  }
})

describe("a binary file", () => {
  test("is judged by its path, spaces included", function* () {
    const root = project({ ...protecting("brand assets"), "brand assets/old logo.png": binary })
    expect(yield* write(root, "brand assets/new logo.png", { content: binary })).toMatchObject(blocked("new logo.png"))
    expect(yield* write(root, "brand assets/old logo.png")).toMatchObject(blocked("old logo.png"))
    expect(yield* remove(root, "brand assets/old logo.png")).toMatchObject(blocked("old logo.png"))
    expect(yield* write(root, "other assets/logo.png", { content: binary })).toMatchObject(upheld)
  })

  test("shows rules no content, and excuses no text that replaces it", function* () {
    const root = todoProject({ "a.bin": binary })
    expect(yield* write(root, "b.bin", { content: binary })).toMatchObject(upheld)
    expect(yield* write(root, "a.bin", { content: "TODO hidden" })).toMatchObject(blocked("adds TODO hidden"))
  })
})

describe("a shell command", () => {
  test("is judged in its folder, under each of the folder's names", function* () {
    const root = linked(vaultProject({ "vault/key": "", "src/key": "" }), { dir: "vault" })
    for (const cwd of ["vault", join(root, "vault"), "dir", "src/../vault"]) {
      expect(yield* shell(root, "rm key", { cwd })).toMatchObject(blocked("vault"))
    }
    for (const cwd of [undefined, ".", root, "src", project()]) {
      expect(yield* shell(root, "rm key", { cwd })).toMatchObject(upheld)
    }
  })

  test("is judged with its variables, whatever they hold", function* () {
    const root = vaultProject()
    for (const env of [{ F: "vault/key" }, { A: "it's\n# <<x", F: "it's vault" }, { "#F": "vault/key" }]) {
      expect(yield* shell(root, 'rm "$F"', { env })).toMatchObject(blocked("vault"))
    }
    expect(yield* shell(root, 'rm "$F"', { env: { F: "it's free" } })).toMatchObject(upheld)
  })
})

describe("the checks", () => {
  test("guard an action in one step", function* () {
    const repoRoot = vaultProject({ "vault/key": "" })
    const checks = (path) => [
      Evidence.checkWrite({ repoRoot, path, content: "" }),
      Evidence.checkRemove({ repoRoot, path }),
      Evidence.checkShell({ repoRoot, command: `rm ${path}` })
    ]
    const action = Effect.succeed("ran")
    for (const check of checks("free")) expect(yield* action.pipe(guard(check))).toBe("ran")
    for (const check of checks("vault/key")) {
      expect(yield* Effect.flip(action.pipe(guard(check)))).toMatchObject(blocked("vault"))
    }
  })

  test("block a command's plain write where a rule on paths forbids it", function* () {
    const config = Rules.toConfig([Rules.readOnly(["fixed/**"]), Rules.appendOnly(["steps/**"])])
    const repoRoot = project({ "polydeukes.config.json": config, "fixed/a": "a", "steps/1": "a", free: "a" })
    const tagOf = (command) => Effect.map(verdict(Evidence.checkShell({ repoRoot, command })), ({ _tag }) => _tag)
    for (const command of ["echo x >>", "sed -i s/a/b/", "rm"]) {
      const tags = yield* Effect.forEach(["fixed/a", "steps/1", "free"], (path) => tagOf(`${command} ${path}`))
      expect([command, tags]).toEqual([command, ["Blocked", "Blocked", "Upheld"]])
    }
    expect(yield* Effect.forEach(["echo x > fixed/b", "echo x > steps/2", "rm -r steps"], tagOf)).toEqual([
      "Blocked",
      "Upheld",
      "Blocked"
    ])
  })

  test("let only a command that provably reads name the config", function* () {
    const repoRoot = vaultProject()
    const checks = ["cat", "format"].map((name) =>
      Evidence.checkShell({ repoRoot, command: `${name} polydeukes.config.yaml` })
    )
    expect(yield* Effect.forEach(checks, verdict)).toMatchObject([{ _tag: "Upheld" }, { _tag: "Blocked" }])
  })

  test("take the options of both steps, and refuse a misspelt one", function* () {
    const options = { repoRoot: vaultProject(), cwd: "vault", path: "key", content: "" }
    expect((yield* Evidence.checkWrite({ ...options, enforce: "advise" })).advisories).toContain("vault/key")
    for (const [given, meant] of Object.entries({ configlayer: "configLayer", sesion: "session" })) {
      expect(yield* Effect.flip(Evidence.checkWrite({ ...options, [given]: "x" }))).toMatchObject(unjudged(meant))
    }
  })
})

test("a FileSystem of the user's own is the one that is read", function* () {
  const repoRoot = vaultProject({ a: "on disk" })
  const own = { ...(yield* FileSystem), readFile: () => Effect.succeed(Buffer.from("in an editor")) }
  const built = Effect.provideService(Evidence.write({ repoRoot, path: "a", content: "" }), FileSystem, own)
  expect(yield* changes(built)).toMatchObject([{ pre: "in an editor" }])
})
