import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import { existsSync, readFileSync, rmSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { checkCovenant, Covenant, guard } from "../../src/Covenant.js"
import * as Embedded from "../../src/Embedded.js"
import { transact } from "../../src/internal/workspace/transaction/run.js"
import * as ReplayLog from "../../src/ReplayLog.js"
import * as Rules from "../../src/Rules.js"
import type * as Transaction from "../../src/Transaction.js"
import { Blocked } from "../../src/Verdict.js"
import { inputOf, modify } from "../support/calls.js"
import { project } from "../support/project.js"
import {
  all,
  attempt,
  checkWrite,
  guardedWrite,
  noTodo,
  read,
  repository,
  script,
  settled,
  sh,
  transaction
} from "./support.js"

/** Runs `beside` in another fiber, between two halves of a transaction's action. */
const around = (root: string, first: string, beside: Effect.Effect<unknown, unknown, Covenant>, second: string) => {
  const elsewhere = Effect.promise(() => Effect.runPromise(Effect.provide(beside, Embedded.layer)))
  return settled(transaction(root, Effect.all([script(root, first), elsewhere, script(root, second)]), all))
}

describe("a guarded write during a transaction", () => {
  it.each(["true", "echo later > app.txt", "rm app.txt"])(
    "outlasts the undo of an action that goes on: %s",
    async (next) => {
      const root = repository()
      const result = await around(root, "rm vault/key", guardedWrite(root, "app.txt", "one\n", "two\n"), next)
      expect([result._tag, read(root, "vault/key"), read(root, "app.txt")]).toEqual(["Blocked", "secret\n", "two\n"])
    }
  )

  const ruled = (...disciplines: Array<object>) =>
    project({ "polydeukes.config.json": JSON.stringify({ disciplines }), "app.txt": "one\n" })

  it("stays without the forbidden change that it was made on", async () => {
    const root = ruled(Rules.forbidText({ in: ["*.txt"], pattern: "TODO" }))
    const write = guardedWrite(root, "app.txt", "TODO\none\n", "TODO\none\ntwo\n")
    const { _tag } = await around(root, "printf 'TODO\\none\\n' > app.txt", write, "true")
    expect([_tag, read(root, "app.txt")]).toEqual(["Blocked", "one\ntwo\n"])
  })

  it("goes with a forbidden change that alone made it Upheld, and does not make the file the agent's", async () => {
    const root = ruled(Rules.appendOnly(["app.txt"]))
    const { _tag } = await around(root, "rm app.txt", guardedWrite(root, "app.txt", undefined, "two\n"), "true")
    expect([_tag, read(root, "app.txt"), (await attempt(root, "rm app.txt"))._tag]).toEqual([
      "Blocked",
      "one\n",
      "Blocked"
    ])
  })

  it("is judged again if the action had loosened the rules for it", async () => {
    const root = repository()
    await around(root, "echo {} > polydeukes.config.yaml", guardedWrite(root, "vault/key", "secret\n", "x\n"), "true")
    expect(read(root, "vault/key")).toBe("secret\n")
  })

  it("is judged again if the action made it under a laxer check of its own", async () => {
    const root = repository({ "layer.json": { disciplines: [noTodo()] } })
    const lax = guardedWrite(root, "app.txt", "one\n", "TODO\n")
    const { _tag } = await settled(transaction(root, lax, { configLayer: "layer.json" }))
    expect([_tag, read(root, "app.txt")]).toEqual(["Blocked", "one\n"])
  })

  it("is judged again if its own check only advised", async () => {
    const repoRoot = repository()
    const input = inputOf(modify("vault/key", "secret\n", "x\n"))
    const write = guard(script(repoRoot, "echo x > vault/key"), checkCovenant({ repoRoot, input, enforce: "advise" }))
    const { _tag } = await around(repoRoot, "true", write, "true")
    expect([_tag, read(repoRoot, "vault/key")]).toEqual(["Blocked", "secret\n"])
  })

  it.each(["true", "echo other > app.txt"])("is not made by the undo if it was only checked: %s", async (next) => {
    const root = repository()
    await around(root, "rm vault/key", checkWrite(root, "app.txt", "one\n", "two\n"), next)
    expect(read(root, "app.txt")).toBe("one\n")
  })

  it("hides no change of the action's if it was only checked", async () => {
    const root = ruled(Rules.forbidText({ in: ["*.txt"], pattern: "TODO" }))
    const check = checkWrite(root, "app.txt", "TODO\n", "TODO\ntwo\n")
    const { _tag } = await around(root, "true", check, "printf 'TODO\\ntwo\\n' > app.txt")
    expect([_tag, read(root, "app.txt")]).toEqual(["Blocked", expect.not.stringContaining("TODO")])
  })

  it("outlasts it when the action itself made it", async () => {
    const root = repository()
    await settled(
      transaction(
        root,
        Effect.all([guardedWrite(root, "app.txt", "one\n", "two\n"), script(root, "rm vault/key")]),
        all
      )
    )
    expect([read(root, "vault/key"), read(root, "app.txt")]).toEqual(["secret\n", "two\n"])
  })
})

describe("transactions on one root", () => {
  it("take turns, so that one's undo spares the others", async () => {
    const root = repository()
    const results = await Promise.all(
      ["echo a >> app.txt", "echo b >> app.txt; rm vault/key", "echo c >> app.txt"].map((text) =>
        attempt(root, text, all)
      )
    )
    expect([results.map(({ _tag }) => _tag), read(root, "app.txt")]).toEqual([
      ["Kept", "Blocked", "Kept"],
      "one\na\nc\n"
    ])
  })

  it("do not trust one that runs beside them and only advises", async () => {
    const repoRoot = repository()
    const waiting = { patience: Duration.zero, orElse: "runBeside" } as const
    const options = { repoRoot, waiting, tool: "sh", action: "command", enforce: "advise" } as const
    const { _tag } = await around(repoRoot, "true", transact(script(repoRoot, "echo x > vault/key"), options), "true")
    expect([_tag, read(repoRoot, "vault/key")]).toEqual(["Blocked", "secret\n"])
  })

  it("nest, each with its own undo", async () => {
    const root = repository()
    const inner = Effect.ignore(transaction(root, script(root, "touch inner; rm vault/key"), all))
    const result = await settled(transaction(root, Effect.all([script(root, "touch outer"), inner])))
    expect(result.changes).toEqual([{ path: "outer", kind: "create", committed: false }])
  })
})

describe("approve", () => {
  it.each([
    [Effect.succeed(true), "x\n"],
    [Effect.succeed(false), "secret\n"],
    [Effect.fail("away"), "secret\n"]
  ])("keeps the changes only after a yes (%#)", async (answer, text) => {
    const root = repository()
    await attempt(root, "echo x > vault/key", { approve: () => answer })
    expect(read(root, "vault/key")).toBe(text)
  })

  it("is asked again about what changed while the person thought", async () => {
    const root = repository()
    const shown: Array<string | undefined> = []
    const approve = (_: unknown, { changes }: Transaction.Call) =>
      Effect.sync(() => shown.push(changes[0]!.post) === 1 && sh(root, "echo y > vault/key; touch mine") === "")
    expect((await attempt(root, "echo x > vault/key", { approve }))._tag).toBe("Blocked")
    expect([shown[0], shown.length, read(root, "vault/key"), existsSync(`${root}/mine`)]).toEqual([
      "x\n",
      2,
      "secret\n",
      true
    ])
  })

  it("is asked again about a whole change set once any of it has changed", async () => {
    const root = repository()
    let asked = 0
    const approve = () => Effect.sync(() => ++asked === 1 && sh(root, "touch other") === "")
    expect([(await attempt(root, "echo x > vault/key", { approve, changeSet: true }))._tag, asked]).toEqual([
      "Blocked",
      2
    ])
  })

  it("keeps nothing if the yes cannot be logged", async () => {
    const [root, path] = [repository(), `${project()}/log.jsonl`]
    const approve = () => Effect.sync(() => (rmSync(path), true))
    const logged = Layer.orDie(Layer.provide(ReplayLog.layer({ path }), Embedded.layer))
    const { _tag } = await settled(transaction(root, script(root, "echo x > vault/key"), { approve }), logged)
    expect([_tag, read(root, "vault/key")]).toEqual(["Unjudged", "secret\n"])
  })

  it("is logged although a layer has rebuilt the refusal", async () => {
    const [root, path] = [repository(), `${project()}/log.jsonl`]
    const rebuilding = Effect.updateService(
      transaction(root, script(root, "echo x > vault/key"), { approve: () => Effect.succeed(true) }),
      Covenant,
      ({ check }) => ({
        check: (request) => Effect.mapError(check(request), ({ reason }) => new Blocked({ reason }))
      })
    )
    const logged = Layer.orDie(Layer.provide(ReplayLog.layer({ path }), Embedded.layer))
    expect((await settled(rebuilding, logged))._tag).toBe("Kept")
    expect(readFileSync(path, "utf8")).toContain('{"type":"approval","entry":1,')
  })

  it.each([
    ["touch other", true, "Kept", "x\n"],
    ["touch other", false, "Blocked", "secret\n"],
    ["git commit -qm theirs --allow-empty", true, "Blocked", "secret\n"]
  ])("lets another transaction run meanwhile: %s, and then the answer is %s", async (meanwhile, isYes, tag, text) => {
    const root = repository()
    const waiting = Effect.gen(function* () {
      const [asked, answer] = [yield* Deferred.make<void>(), yield* Deferred.make<boolean>()]
      const approve = () => Effect.zipRight(Deferred.succeed(asked, undefined), Deferred.await(answer))
      const first = yield* Effect.fork(
        transaction(root, script(root, "echo x | tee vault/key app.txt; git commit -qam x"), { approve })
      )
      yield* Deferred.await(asked)
      yield* transaction(root, script(root, meanwhile))
      yield* Deferred.succeed(answer, isYes)
      return yield* Fiber.join(first)
    })
    expect([(await settled(waiting))._tag, read(root, "vault/key"), sh(root, "git show HEAD:vault/key")]).toEqual([
      tag,
      text,
      text
    ])
  })
})
