import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Effect from "effect/Effect"
import { spawn } from "node:child_process"
import fs, { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import { describe, expect, it, vi } from "vitest"
import { Covenant } from "../../src/Covenant.js"
import * as Embedded from "../../src/Embedded.js"
import * as Evidence from "../../src/Evidence.js"
import * as History from "../../src/History.js"
import { guardedCall } from "../../src/internal/hosts/shared/guardedCall.js"
import { parseSettings } from "../../src/internal/hosts/shared/settings.js"
import { bytePath } from "../../src/internal/workspace/snapshot/paths.js"
import { homeOf } from "../../src/internal/workspace/store/home.js"
import { runCli } from "../bin/runCli.js"
import { project, vaultProject, write } from "../support/project.js"
import { attempt, read, repository, script, settled, sh, transaction } from "./support.js"

const filesOf = (folder: string) =>
  (readdirSync(folder, { recursive: true }) as Array<string>)
    .map((name) => `${folder}/${name}`)
    .filter((file) => statSync(file).isFile())

/** A copy of a fixture's store, for a new root. */
const restored = (version: number, files: Record<string, string>) => {
  const [root, store] = [vaultProject(files), project()]
  const home = homeOf(root, store)
  cpSync(`test/fixtures/transaction-store-${version}`, home, { recursive: true })
  for (const file of filesOf(home).filter((name) => /\.jsonl?$|\/open\//.test(name))) {
    const relocated = readFileSync(file, "utf8").replace(/("folder": ?")\/ROOT/g, `$1${bytePath(root)}`)
    writeFileSync(file, relocated.replaceAll("/ROOT", root))
  }
  return { root, store, home, cli: (...args: Array<string>) => runCli(root, ...args, "--store", store) }
}

describe.each([1, 2])("a store of version %d", (version) => {
  it("bars the root for its pending step, which can be undone, and gives back what an undo kept", async () => {
    const { root, store, cli } = restored(version, { "vault/key": "pending\n" })
    const { id } = (await Effect.runPromise(History.list({ repoRoot: root, store, refused: true })))[0]!
    expect((await cli("exec", "true"))[1]).toContain("recover --undo")
    expect([(await cli("recover", "--undo"))[0], read(root, "vault/key")]).toEqual([0, "secret\n"])
    expect([(await cli("recover", "--restore", id, "vault"))[0], read(root, "vault/key")]).toEqual([0, "kept\n"])
  })
})

it.each(["", "a", undefined])(
  "kills nothing for a pending step whose id is %j, which any process would match",
  async (id) => {
    const { home, cli } = restored(1, {})
    const file = `${home}/level-0/pending.json`
    const journal = JSON.parse(readFileSync(file, "utf8"))
    writeFileSync(file, JSON.stringify({ ...journal, plan: { ...journal.plan, id } }))
    const bystander = spawn("sleep", ["300"])
    expect([await cli("recover", "--undo"), bystander.signalCode]).toEqual([
      [3, expect.stringContaining("is damaged")],
      null
    ])
    bystander.kill()
    expect([(await cli("recover", "--keep"))[0], (await cli("exec", ": > new"))[0]]).toEqual([0, 0])
  }
)

it("is private", async () => {
  const [root, store] = [repository(), project()]
  await attempt(root, "rm vault/key", { store })
  const home = homeOf(root, store)
  expect([statSync(home).mode & 0o777, new Set(filesOf(home).map((file) => statSync(file).mode & 0o777))]).toEqual([
    0o700,
    new Set([0o600])
  ])
})

it.each(["packs/*", "cache.json", "ledger.jsonl", "history/*.jsonl", "history/*.pack"])(
  "still guards with junk in %s",
  async (name) => {
    const [root, store] = [repository(), project()]
    await attempt(root, "echo two > app.txt", { store })
    sh(homeOf(root, store), `for file in ${name}; do echo junk > $file; done`)
    expect([(await attempt(root, "rm vault/key", { store }))._tag, read(root, "vault/key")]).toEqual([
      "Blocked",
      "secret\n"
    ])
    expect((await runCli(root, "history", "--store", store))[1]).toContain("Blocked")
  }
)

it("never puts back bytes that are not the saved ones", async () => {
  const [root, store] = [repository(), project()]
  const spoilPacks = (pattern: string) =>
    `cd '${homeOf(root, store)}'; for f in ${pattern}; do sed 's/secret/forged/; s/one/eno/' $f > x; cat x > $f; done`
  await attempt(root, "echo two > app.txt", { store })
  sh(root, spoilPacks("history/*.pack"))
  expect([await runCli(root, "undo", "--store", store), read(root, "app.txt")]).toEqual([
    [3, expect.stringContaining("damaged")],
    "two\n"
  ])
  const { reason } = await attempt(root, `echo x > vault/key; ${spoilPacks("packs/*")}`, { store })
  expect([reason, read(root, "vault/key")]).toEqual([expect.stringContaining("damaged"), "x\n"])
})

it("undoes a step that deletes the store", async () => {
  const [root, store] = [repository(), project()]
  expect([(await attempt(root, `rm -r vault '${store}'`, { store }))._tag, read(root, "vault/key")]).toEqual([
    "Blocked",
    "secret\n"
  ])
})

it("drops steps after a month, and the roots that are no longer used", async () => {
  const [used, unused, store] = [repository(), repository(), project()]
  for (const root of [used, unused]) await attempt(root, "rm vault/key", { store })
  sh(store, "touch -t 200001010000 */used */history/*")
  await attempt(used, "touch new", { store })
  const steps = await Effect.runPromise(History.list({ repoRoot: used, store }))
  expect([readdirSync(store).length, steps.map(({ verdict }) => verdict)]).toEqual([1, ["Upheld"]])
})

it("stays within its limits over 10,000 steps, and keeps the newest", async () => {
  const [root, store, maxStoreBytes] = [vaultProject(), project(), 512 * 1024]
  let largest = 0
  const settings = parseSettings({ repoRoot: root, transaction: { store, maxStoreBytes } }, [])
  const steps = Effect.gen(function* () {
    for (let step = 0; step < 10_000; step++) {
      const [path, content] = [`file-${step % 7}`, `${step}\n`.repeat(100)]
      const describe =
        step % 20 === 0
          ? Evidence.shell({ repoRoot: root, command: "make" })
          : Evidence.write({ repoRoot: root, path, content })
      const run = Effect.sync(() => (rmSync(`${root}/${path}`, { force: true }), write(root, { [path]: content })))
      yield* guardedCall({ covenant: yield* Covenant, tool: "tool", args: {}, describe, run }, settings)
      if (step % 100 === 0)
        largest = Math.max(
          largest,
          filesOf(store).reduce((sum, file) => sum + statSync(file).size, 0)
        )
    }
  })
  await Effect.runPromise(Effect.provide(steps, [Embedded.layer, NodeContext.layer]))
  await Effect.runPromise(History.undo({ repoRoot: root, store }))
  // The limit holds for the checkpoint, and again for the history.
  expect([largest < 2 * maxStoreBytes, read(root, "file-3").slice(0, 5)]).toEqual([true, "9992\n"])
}, 0)

it("reads again a file that was saved so lately that another change could leave the same times", async () => {
  const root = vaultProject({ "vault/key": "aaaa" })
  const frozen = Math.floor(Date.now() / 1000) * 1000 + 60_000
  const lstatSync = fs.lstatSync
  const spy = vi.spyOn(fs, "lstatSync").mockImplementation((path, options) => {
    const stats = lstatSync(path, options)
    return stats && Object.assign(stats, { ctimeMs: frozen, mtimeMs: frozen })
  })
  syncBuiltinESMExports()
  try {
    expect((await settled(transaction(root, script(root, "printf bbbb > vault/key"))))._tag).toBe("Blocked")
  } finally {
    spy.mockRestore()
    syncBuiltinESMExports()
  }
})
