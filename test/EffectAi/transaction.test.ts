import { expect } from "@effect/vitest"
import { Deferred, Effect } from "effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { Blocked } from "../../src/index.js"
import { project, vaultProject, write as save } from "../support/project.js"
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
