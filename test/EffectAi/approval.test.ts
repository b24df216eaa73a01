import { describe, expect } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, TestClock } from "effect"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Blocked, Covenant } from "../../src/index.js"
import * as ReplayLog from "../../src/ReplayLog.js"
import * as TestSpawner from "../../src/TestSpawner.js"
import { project, vaultProject } from "../support/project.js"
import { agent, bash, embedded, generate, scripted, test, write } from "./support.js"

const logged = Effect.fn(function* (effect) {
  const path = join(project(), "log")
  const result = yield* Effect.provide(effect, ReplayLog.layer({ path }))
  const lines = readFileSync(path, "utf8").trim().split("\n")
  return { result, entries: lines.map((line) => JSON.parse(line)) }
})

describe("approve", () => {
  test("lets a call through only by answering true, and the log records that", embedded, function* () {
    const answers = [Effect.succeed(true), Effect.succeed("yes"), Effect.fail("gone"), Effect.die("bug")]
    const { ran, toolkit } = agent(vaultProject(), { approve: () => answers.shift() })
    const calls = answers.map((_, n) => bash(`rm vault/${n}`))
    const { entries, result } = yield* logged(generate(toolkit, calls))
    expect([result.map(({ isFailure }) => isFailure), ran]).toEqual([[false, true, true, true], ["rm vault/0"]])
    expect(entries.filter(({ type }) => type === "approval")).toHaveLength(1)
  })

  test("has the guard's services, and lets other writes pass while it waits", embedded, function* () {
    const [Person, written] = [Context.GenericTag("Person"), yield* Deferred.make()]
    const handlers = { write: ({ path }) => Effect.as(Deferred.succeed(written, true), path) }
    const { toolkit } = agent(vaultProject(), { approve: () => Effect.flatMap(Person, Deferred.await) }, handlers)
    const made = yield* Effect.provideService(toolkit, Person, written)
    const results = yield* generate(made, [write("vault/key"), write("free")], { concurrency: "unbounded" })
    expect(results.map(({ result }) => result)).toEqual(["vault/key", "free"])
  })

  test("is not asked for ever about a file that keeps changing", embedded, function* () {
    const root = vaultProject({ "vault/key": "" })
    let asked = 0
    const approve = () => Effect.sync(() => (writeFileSync(join(root, "vault/key"), `${++asked}`), true))
    const { ran, toolkit } = agent(root, { approve })
    const [{ result }] = yield* generate(toolkit, [write("vault/key")])
    expect([result, ran, asked]).toEqual([expect.any(Blocked), [], 5])
  })
})

describe("a timeout leaves one entry in the log", () => {
  const timesOut = Effect.fn(function* (reached) {
    const turn = yield* Effect.fork(logged(generate(agent(project()).toolkit, [bash("ls")])))
    yield* Deferred.await(reached)
    yield* TestClock.adjust("30 seconds")
    const { entries, result } = yield* Fiber.join(turn)
    expect(result).toMatchObject([{ result: { kind: "Timeout" } }])
    expect(entries.filter(({ type }) => type === "check")).toMatchObject([{ outcome: { kind: "Timeout" } }])
  })
  const hang = (reached) => Effect.zipRight(Deferred.succeed(reached, true), Effect.never)

  test("when the child hangs", scripted, function* () {
    const reached = yield* Deferred.make()
    yield* TestSpawner.script(hang(reached))
    yield* timesOut(reached)
  })

  test("when a user's service has no deadline", scripted, function* () {
    const reached = yield* Deferred.make()
    yield* Effect.provideService(timesOut(reached), Covenant.Covenant, { check: () => hang(reached) })
  })
})
