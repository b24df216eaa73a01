import { Command } from "@effect/platform"
import { expect } from "@effect/vitest"
import { Deferred, Effect, Fiber, Runtime, TestClock } from "effect"
import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { Blocked, Covenant } from "../../src/index.js"
import * as Transaction from "../../src/Transaction.js"
import { project, vaultProject, write as save } from "../support/project.js"
import { afterCheck } from "../support/waits.js"
import { agent, bash, embedded, generate, test, write } from "./support.js"

const read = (root, name) => readFileSync(join(root, name), "utf8")
const transacting = (root, handlers) => agent(root, { transaction: { store: project() } }, handlers).toolkit

test("a handler's changes are undone, and the model reads why beside its output", embedded, function* () {
  const root = vaultProject({ "vault/key": "old" })
  const spoil = () => Effect.sync(() => (save(root, { "vault/key": "new" }), "built"))
  const [{ encodedResult, isFailure, result }] = yield* generate(transacting(root, { bash: spoil }), [bash("make")])
  expect([isFailure, result, read(root, "vault/key")]).toEqual([true, expect.any(Blocked), "old"])
  expect(encodedResult).toEqual({
    _tag: "Blocked",
    reason: expect.stringMatching(/^Blocked: this action ran[^]*vault\/key[^]*undone/i),
    output: "built"
  })
})

test("a handler that dies is judged, and dies as it would if its changes are Upheld", embedded, function* () {
  const root = vaultProject({ "vault/key": "old" })
  const dying = ({ command }) =>
    Effect.sync(() => (save(root, { [command === "a" ? "vault/key" : "b"]: "new" }), JSON.parse("{")))
  const toolkit = transacting(root, { bash: dying })
  expect(yield* generate(toolkit, [bash("a")])).toMatchObject([{ result: { _tag: "Blocked" } }])
  expect(yield* Effect.catchAllDefect(generate(toolkit, [bash("b")]), Effect.succeed)).toBeInstanceOf(SyntaxError)
  expect([read(root, "vault/key"), read(root, "b")]).toEqual(["old", "new"])
})

test("changes that a user's service never judges are undone at the deadline", embedded, function* () {
  const [root, reached] = [vaultProject({ notes: "old" }), yield* Deferred.make()]
  const hanging = Effect.updateService(Covenant.Covenant, ({ check }) => ({
    check: (request) =>
      read(root, "notes") === "old" ? check(request) : Effect.zipRight(Deferred.succeed(reached, true), Effect.never)
  }))
  const toolkit = hanging(transacting(root, { bash: () => Effect.sync(() => (save(root, { notes: "new" }), "built")) }))
  const turn = yield* Effect.fork(generate(toolkit, [bash("make")]))
  yield* Deferred.await(reached)
  yield* TestClock.adjust("30 seconds")
  expect([yield* Fiber.join(turn), read(root, "notes")]).toMatchObject([[{ result: { kind: "Timeout" } }], "old"])
})

test("what a handler's Command leaves running is ended with a refused step", embedded, function* () {
  const root = vaultProject({ "vault/key": "old" })
  const start = Command.make("sh", "-c", "rm v*/k*; sleep 60 >/dev/null 2>&1 & echo $! > pid")
  const handler = () => Effect.map(Command.exitCode(Command.workingDirectory(start, root)), String)
  expect(yield* generate(transacting(root, { bash: handler }), [bash("make")])).toMatchObject([{ isFailure: true }])
  const { stdout } = spawnSync("ps", ["-o", "state=", "-p", read(root, "pid").trim()], { encoding: "utf8" })
  expect(stdout.trim()).toMatch(/^(Z|$)/)
})

test("a write beside a command neither waits for it nor is undone with it", embedded, function* () {
  const root = vaultProject({ "vault/key": "old" })
  const [started, written] = [yield* Deferred.make(), yield* Deferred.make()]
  const command = Effect.gen(function* () {
    yield* Deferred.succeed(started, true)
    yield* Deferred.await(written)
    save(root, { "vault/key": "new" })
  })
  const toolkit = transacting(root, { bash: () => command })
  const writing = Effect.zipRight(Deferred.await(started), generate(toolkit, [write("notes")]))
  const both = [generate(toolkit, [bash("make")]), Effect.ensuring(writing, Deferred.succeed(written, true))]
  const results = (yield* Effect.all(both, { concurrency: 2 })).flat()
  expect(results.map(({ isFailure }) => isFailure)).toEqual([true, false])
  expect([read(root, "vault/key"), read(root, "notes")]).toEqual(["old", "new"])
})

test("a command that a handler awaits runs inside its transaction", embedded, function* () {
  const [root, transaction] = [vaultProject(), { store: project() }]
  const inner = agent(root, { transaction })
  const made = yield* inner.toolkit
  const outer = agent(root, { transaction }, { bash: () => Effect.as(generate(made, [bash("inner")]), "built") })
  expect([yield* generate(outer.toolkit, [bash("outer")]), inner.ran]).toMatchObject([[{ result: "built" }], ["inner"]])
})

test("one that it awaits behind a promise runs beside it after the timeout", embedded, function* () {
  const root = vaultProject()
  const [inner, { outlast, watching }] = [agent(root), afterCheck()]
  const runPromise = Runtime.runPromise(yield* Effect.runtime())
  const awaited = outlast(generate(watching(inner.toolkit), [bash("inner")]))
  const handler = () => Effect.promise(async () => String((await runPromise(awaited))[0].isFailure))
  const results = yield* generate(agent(root, {}, { bash: handler }).toolkit, [bash("outer")])
  expect([results, inner.ran]).toMatchObject([[{ result: "false" }], ["inner"]])
})

test("behind a long command, one that only reads runs at once, and another waits its turn", embedded, function* () {
  const root = vaultProject()
  const [started, { checked, watching }] = [yield* Deferred.make(), afterCheck()]
  const handler = () => Effect.zipRight(Deferred.succeed(started, true), Effect.sleep("20 seconds"))
  const long = yield* Effect.fork(generate(agent(root, {}, { bash: handler }).toolkit, [bash("test")]))
  yield* Deferred.await(started)
  const { ran, toolkit } = agent(root)
  const behind = yield* Effect.fork(generate(watching(toolkit), [bash("make")]))
  yield* checked
  yield* generate(toolkit, [bash("ls")])
  yield* TestClock.adjust("19 seconds")
  expect(ran).toEqual(["ls"])
  yield* TestClock.adjust("1 second")
  yield* Fiber.joinAll([long, behind])
  expect(ran).toEqual(["ls", "make"])
})

test("an approved write stays, though a transaction opens before it lands", embedded, function* () {
  const [root, transaction] = [vaultProject({ "vault/key": "old" }), { store: project() }]
  const [writing, running, written] = [yield* Deferred.make(), yield* Deferred.make(), yield* Deferred.make()]
  const handlers = {
    write: ({ content, path }) =>
      Effect.gen(function* () {
        yield* Deferred.succeed(writing, true)
        yield* Deferred.await(running)
        save(root, { [path]: content })
        return "written"
      }),
    bash: () => Effect.as(Effect.zipRight(Deferred.succeed(running, true), Deferred.await(written)), "built")
  }
  const asked = []
  const approve = (_, { tool }) => Effect.succeed(asked.push(tool) === 1)
  const { toolkit } = agent(root, { transaction, approve }, handlers)
  const command = yield* Effect.fork(
    Effect.zipRight(Deferred.await(writing), Transaction.run(handlers.bash(), { repoRoot: root, ...transaction }))
  )
  const results = yield* generate(toolkit, [write("vault/key")])
  yield* Deferred.succeed(written, true)
  yield* Fiber.join(command)
  expect([results, asked, read(root, "vault/key")]).toMatchObject([[{ result: "written" }], ["write"], "new"])
})

test("a yes to a write does not cover a later command that makes the same change", embedded, function* () {
  const root = vaultProject({ "vault/key": "old" })
  const approve = (_, { tool }) => Effect.succeed(tool === "write")
  const handlers = { bash: () => Effect.sync(() => (save(root, { "vault/key": "new" }), "built")) }
  const { toolkit } = agent(root, { transaction: { store: project() }, approve }, handlers)
  expect(yield* generate(toolkit, [write("vault/key", "new")])).toMatchObject([{ result: "written" }])
  save(root, { "vault/key": "old" })
  const results = yield* generate(toolkit, [bash("make")])
  expect([results, read(root, "vault/key")]).toMatchObject([[{ result: { _tag: "Blocked" } }], "old"])
})
