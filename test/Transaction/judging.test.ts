import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import { existsSync, readdirSync } from "node:fs"
import { describe, expect, it } from "vitest"
import * as Embedded from "../../src/Embedded.js"
import * as NodePdks from "../../src/NodePdks.js"
import * as ReplayLog from "../../src/ReplayLog.js"
import * as Rules from "../../src/Rules.js"
import { filesIn, stateOf } from "../commands/snapshot.js"
import { project, rows, vaultProject, write } from "../support/project.js"
import {
  all,
  attempt,
  files,
  guardedWrite,
  noTodo,
  read,
  repository,
  rule,
  script,
  settled,
  sh,
  transaction
} from "./support.js"

const configured = (...disciplines: Array<object>) => ({
  "polydeukes.config.yaml": { protectedPaths: ["vault"], disciplines }
})

describe("the verdict", () => {
  it("keeps what is Upheld, with the value, the changes and the advisories", async () => {
    const root = repository(configured(noTodo("advise")))
    const result = await attempt(root, "echo TODO > new.txt; rm app.txt; echo done")
    expect(result).toMatchObject({ value: "done\n", advisories: expect.stringContaining("adds TODO") })
    expect(result.changes!.map(({ kind, path }) => `${kind} ${path}`).sort()).toEqual([
      "create new.txt",
      "delete app.txt"
    ])
  })

  it.each([
    ["fails", Effect.fail("no")],
    ["dies", Effect.die("no")],
    ["interrupts itself", Effect.interrupt]
  ])("is reached when the action %s", async (_, ending) => {
    const root = repository()
    const end = (text: string) =>
      Effect.runPromiseExit(
        Effect.provide(transaction(root, Effect.zipRight(script(root, text), ending)), Embedded.layer)
      )
    expect(Exit.isFailure(await end("echo two > app.txt"))).toBe(true)
    await end("echo three > app.txt; rm vault/key")
    expect([read(root, "app.txt"), read(root, "vault/key")]).toEqual(["three\n", "secret\n"])
  })

  it("is reached, by a spawned judge too, when the fiber is interrupted", async () => {
    const root = repository()
    const action = Effect.zipRight(script(root, "echo two > app.txt"), Effect.never)
    const layer = NodePdks.layerWith({ executable: "dist/bin/pdks-embedded.cjs", timeout: "1 minute" })
    const fiber = Effect.runFork(Effect.provide(transaction(root, action), layer))
    await expect.poll(() => read(root, "app.txt"), { timeout: 60_000 }).toBe("two\n")
    expect(Exit.isInterrupted(await Effect.runPromise(Fiber.interrupt(fiber)))).toBe(true)
    expect(rows(root)).toEqual([["passed", "covenant-check", "app.txt"]])
  })

  it("undoes what is Unjudged", async () => {
    const root = repository()
    const result = await attempt(root, "echo two > app.txt", { executable: "no-such-pdks" })
    expect(result).toMatchObject({ _tag: "Unjudged", reason: expect.stringMatching(/Undone: restored app.txt.\n$/) })
  })

  it("only reports, if asked to", async () => {
    const root = repository()
    expect((await attempt(root, "echo x > vault/key", { reportOnly: true }))._tag).toBe("Blocked")
    expect([read(root, "vault/key"), (await attempt(root, "true"))._tag]).toEqual(["x\n", "Kept"])
  })

  it("covers more changes than one call holds", async () => {
    const root = repository()
    const many = Object.fromEntries(Array.from({ length: 900 }, (_, index) => [`many/${index}`, "x"]))
    const result = await settled(
      transaction(
        root,
        Effect.sync(() => write(root, { ...many, "z/vault/new": "" }))
      )
    )
    expect([result._tag, existsSync(`${root}/z`), readdirSync(`${root}/many`).length]).toEqual(["Blocked", false, 900])
  })

  it("sees only the changed lines of a change set, and all of its files", async () => {
    const requires = Rules.requires({ when: ["app.txt"], oneOf: ["log é.md"], id: "logged" })
    const root = repository({ ...configured(noTodo(), requires), "app.txt": "a\nTODO\nb\na\n" })
    const edit = "printf 'b\\na\\nTODO\\nb\\nc' > app.txt"
    expect((await attempt(root, edit, { changeSet: true })).reason).toContain("logged")
    expect((await attempt(root, `${edit}; touch 'log é.md'`, { changeSet: true }))._tag).toBe("Kept")
  })
})

describe("the rules from before the action", () => {
  const spawned = NodePdks.layerWith({ executable: "dist/bin/pdks-embedded.cjs" })
  const tamperings = [
    "echo '{}' > polydeukes.config.yaml",
    "echo [ > polydeukes.config.yaml",
    "rm poly*",
    "echo '{}' > polydeukes.config.json"
  ]

  it.each(tamperings)("outlast %s", async (tampering) => {
    const root = repository()
    const before = stateOf(root)
    for (const layer of [Embedded.layer, spawned]) {
      const { reason } = await settled(transaction(root, script(root, `${tampering}; rm vault/key`)), layer)
      expect([reason, stateOf(root)]).toEqual([expect.stringContaining("protected path vault/key"), before])
    }
  })

  it("include a layer outside the root", async () => {
    const [root, outside] = [repository(), project({ "layer.json": { disciplines: [noTodo()] } })]
    const configLayer = `${outside}/layer.json`
    const { reason } = await attempt(root, `echo '{}' > '${configLayer}'; echo TODO > app.txt`, { configLayer })
    expect(reason).toContain("no-todo")
  })

  it.each([false, true])("include the files that rules bind (change set: %s)", async (changeSet) => {
    const listed = rule("listed", {
      mechanism: "controlled-vocabulary",
      sources: { allowed: { file: "allowed.txt" } },
      scope: { source: "target.path", include: ["^app"] },
      extract: {
        used: [{ op: "source", of: "post" }, { op: "lines" }],
        known: [{ op: "source", of: "allowed" }, { op: "lines" }]
      },
      relate: [{ id: "known", relation: { op: "subset", of: "used", in: "known" }, message: "{value} is not listed" }]
    })
    const root = repository({ ...configured(listed), "allowed.txt": "one\n" })
    expect((await attempt(root, "echo two | tee -a allowed.txt app.txt", { changeSet })).reason).toContain(
      "two is not listed"
    )
  })
})

describe("what is covered", () => {
  it("a folder with no repository", async () => {
    const root = vaultProject(files)
    const before = filesIn(root)
    expect([(await attempt(root, "mkdir new; touch new/a; rm -r vault", all))._tag, filesIn(root)]).toEqual([
      "Blocked",
      before
    ])
  })

  it.each([
    ["a protected path in an ignored folder", "echo x > local/deep/vault/key"],
    ["a new one there", "mkdir local/vault; echo x > local/vault/key"],
    ["a read-only file there", "echo x > local/a.pem"],
    ["an ignored file in a protected folder", "echo x > vault/a.log"],
    ["a folder that is named like a log's lock", "mkdir -p vault.lock/1-1-a@h; rm -r vault"],
    ["a tracked file in an ignored folder", "echo TODO > out/tracked"],
    ["a folder that the action ignores", "echo hidden/ >> .gitignore; mkdir hidden; echo TODO > hidden/a"],
    ["the target of a guarded link", "echo x > link.pem"],
    ["a file that a guarded link would lead to", "echo x > absent"],
    ["a guarded path behind a link to a folder", "echo x > elsewhere/fixed"],
    ["a mode", "chmod 600 vault/key"],
    ["an empty folder", "mkdir vault/new"],
    ["a hook", "echo TODO > .git/hooks/pre-commit"]
  ])("%s", async (_, text) => {
    const root = repository(configured(noTodo(), Rules.readOnly(["**/*.pem", "ci/fixed"], { id: "keys" })))
    write(root, {
      ".git/info/exclude": "local/\n*.log\n",
      "local/deep/vault/key": "",
      "local/a.pem": "",
      "out/tracked": "",
      "out/target": ""
    })
    sh(
      root,
      "git add -f out/tracked; ln -s out/target link.pem; ln -s absent none.pem; mkdir elsewhere; ln -s elsewhere ci"
    )
    const before = stateOf(root)
    expect([(await attempt(root, text, all))._tag, stateOf(root)]).toEqual(["Blocked", before])
    expect(existsSync(`${root}/.git/hooks/pre-commit`)).toBe(false)
  })

  it("no cache in a guarded folder, and no copy of that folder in a build", async () => {
    const root = repository({ ".gitignore": "dist/\n__pycache__/\n*.pyc\n.polydeukes/\n" })
    const build =
      "rm -rf dist; mkdir -p dist vault/__pycache__; date +%N | tee vault/__pycache__/a vault/a.pyc; cp -R vault dist"
    expect([(await attempt(root, build)).changes, (await attempt(root, build)).changes]).toEqual([[], []])
  })

  it("no installed package, and an ignored folder only when it is named", async () => {
    const root = repository(configured(noTodo()))
    const install =
      "rm -rf node_modules; mkdir -p node_modules/a/vault out; date +%N > node_modules/a/vault/1; echo TODO >> out/a"
    expect([(await attempt(root, install)).changes, (await attempt(root, install)).changes]).toEqual([[], []])
    expect((await attempt(root, install, { include: ["out"] }))._tag).toBe("Blocked")
  })

  it("not the judge's records", async () => {
    const root = repository()
    await attempt(root, "echo row > rows.tsv; rm vault/key", { telemetryPath: "rows.tsv", ...all })
    expect(read(root, "rows.tsv")).toMatch(/^row\n.*blocked/s)
  })

  it("a guarded file of any size", async () => {
    const root = repository({ "vault/big": "x".repeat(300) })
    expect((await attempt(root, "touch new", { maxFileBytes: 200 }))._tag).toBe("Kept")
    await attempt(root, "cp vault/big vault/copy; echo >> vault/big", { maxFileBytes: 200 })
    expect([readdirSync(`${root}/vault`), read(root, "vault/big").length]).toEqual([["big", "key"], 300])
  })

  it("a file too large to save, by its path, without ever deleting it", async () => {
    const root = repository({ big: "x".repeat(300) })
    const result = await attempt(root, "rm vault/key; cp big copy; cat big >> app.txt; mv big moved", {
      maxFileBytes: 200,
      ...all
    })
    expect(result).toMatchObject({ _tag: "Blocked", reason: expect.stringContaining("copy is too large") })
    const aside = readdirSync(root).find((name) => name.startsWith("app.txt."))!
    expect(["copy", "big", "app.txt", aside].map((path) => read(root, path).length)).toEqual([300, 300, 4, 304])
  })
})

describe("with no checkpoint there is no action", () => {
  it.each([
    [{ maxStoreBytes: 5 }, "larger than maxStoreBytes"],
    [{ store: "/dev/null/store" }, "cannot use the store"],
    [{ configLayer: "absent.yaml" }, "absent.yaml"],
    [{ changeset: true }, "did you mean changeSet?"],
    [{ include: ["../beside"] }, "must lie inside the root"]
  ])("%j", async (settings, reason) => {
    const root = repository()
    expect([(await attempt(root, "touch ran", settings)).reason, existsSync(`${root}/ran`)]).toEqual([
      expect.stringContaining(reason),
      false
    ])
  })
})

it("covers the hooks in an ignored folder that core.hooksPath names", async () => {
  const root = repository(configured(noTodo()))
  sh(root, "git config core.hooksPath out/hooks")
  expect((await attempt(root, "mkdir -p out/hooks; echo TODO > out/hooks/pre-commit"))._tag).toBe("Blocked")
})

it("leaves a real replay log in the root whole", async () => {
  const root = repository()
  const path = `${root}/run.jsonl`
  const action = Effect.all([guardedWrite(root, "app.txt", "one\n", "two\n"), script(root, "rm vault/key")])
  const layer = Layer.provide(ReplayLog.layer({ path }), [Embedded.layer, NodeContext.layer])
  const { reason } = await settled(transaction(root, action, all), Layer.orDie(layer))
  expect([reason.includes("run.jsonl"), read(root, "run.jsonl")]).toEqual([
    false,
    expect.stringMatching(/"Upheld".*"Blocked"/s)
  ])
})
