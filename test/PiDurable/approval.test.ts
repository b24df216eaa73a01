import { expect } from "@effect/vitest"
import { Context, Deferred, Effect, Fiber, TestClock } from "effect"
import { existsSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { context } from "../fixtures/piDurable/agent.mjs"
import { commitAll, project } from "../support/project.js"
import { agentIn, bash, blocked, edit, failure, read, ruledProject, success, test, write } from "./support.js"

/** A person who gives these answers in turn. An answer may be a function, which runs while they think. */
const person = (...answers) => {
  const shown = []
  const approve = (verdict, call) =>
    Effect.sync(() => {
      const answer = answers[shown.push({ verdict, ...call }) - 1]
      return typeof answer === "function" ? answer() : answer
    })
  return { approve, shown }
}

test("a yes lets one call through, and the same call is asked about again", function* () {
  const root = ruledProject()
  const { approve, shown } = person(true, false, true)
  const rounds = [[write("vault/key", "1")], [write("vault/key", "1")], [write("free")], [bash("touch vault/b")]]
  expect(yield* (yield* agentIn(root, { approve, transaction: false })).run(...rounds)).toEqual([
    success(),
    blocked,
    success(),
    success()
  ])
  expect([read(root, "vault/key"), existsSync(join(root, "vault/b")), shown.length]).toEqual(["1", true, 3])
  expect(shown[0]).toMatchObject({
    verdict: { _tag: "Blocked", findings: [{ path: "vault/key" }] },
    tool: "write",
    args: { path: "vault/key", content: "1" },
    input: { toolCalls: [{ fileChange: { pre: "old\n", post: "1" } }] }
  })
})

test("after a yes the model reads the advisories, and nothing of what was approved", function* () {
  const root = ruledProject({ "make.sh": "echo 'secret todo' > made; touch vault/made" })
  const approve = () => Effect.succeed(true)
  const agent = yield* agentIn(root, { approve, transaction: { store: project() } })
  const results = yield* agent.run([write("notes", "secret\ntodo\n")], [bash("sh make.sh")])
  expect(results.map(({ text }) => text.match(/^- \S+ \S+/gm))).toEqual([["- notes:2 no-todo"], ["- made:1 no-todo"]])
})

test("nor is it warned of approved changes that were set aside for another command", function* () {
  const root = commitAll(ruledProject({ "make.sh": "echo new > vault/key" }))
  const [asked, answer] = [yield* Deferred.make(), yield* Deferred.make()]
  const approve = () => Effect.zipRight(Deferred.succeed(asked, true), Deferred.await(answer))
  const transaction = { store: project() }
  const turn = yield* Effect.fork((yield* agentIn(root, { approve, transaction })).run([bash("sh make.sh")]))
  yield* Deferred.await(asked)
  expect(yield* (yield* agentIn(root, { transaction })).run([bash("touch other")])).toEqual([success()])
  yield* Deferred.succeed(answer, true)
  expect([yield* Fiber.join(turn), read(root, "vault/key")]).toEqual([[success(/^$/)], "new\n"])
})

test("a file that changed meanwhile is judged and shown again", function* () {
  const root = ruledProject()
  const { approve, shown } = person(() => (writeFileSync(join(root, "vault/key"), "theirs"), true), false)
  expect(yield* (yield* agentIn(root, { approve })).run([write("vault/key")])).toEqual([blocked])
  expect(shown.map(({ input }) => input.toolCalls[0].fileChange.pre)).toEqual(["old\n", "theirs"])
  expect(read(root, "vault/key")).toBe("theirs")
})

test("an edit of a file that changed meanwhile keeps that change", function* () {
  const root = ruledProject()
  const { approve } = person(() => (writeFileSync(join(root, "vault/key"), "old\ntheirs\n"), true), true)
  expect(yield* (yield* agentIn(root, { approve })).run([edit("vault/key", "old", "new")])).toEqual([success()])
  expect(read(root, "vault/key")).toBe("new\ntheirs\n")
})

test("the wait has no deadline, holds up no other write, and may use services", function* () {
  const root = ruledProject()
  const Person = Context.GenericTag("Person")
  const [asked, answer] = [yield* Deferred.make(), yield* Deferred.make()]
  const approve = () => Effect.zipRight(Deferred.succeed(asked, true), Effect.flatMap(Person, Deferred.await))
  const agent = yield* Effect.provideService(agentIn(root, { approve }), Person, answer)
  const turn = yield* Effect.fork(agent.run([write("vault/key")]))
  yield* Deferred.await(asked)
  expect(yield* (yield* agentIn(root)).run([write("free")])).toEqual([success()])
  yield* TestClock.adjust("1 hour")
  yield* Deferred.succeed(answer, true)
  expect([yield* Fiber.join(turn), read(root, "vault/key")]).toEqual([[success()], "new\n"])
})

test("an abort ends the question", function* () {
  const root = ruledProject()
  const [asked, ended] = [yield* Deferred.make(), yield* Deferred.make()]
  const wait = Effect.zipRight(Deferred.succeed(asked, true), Effect.never)
  const agent = yield* agentIn(root, { approve: () => Effect.ensuring(wait, Deferred.succeed(ended, true)) })
  const turn = yield* Effect.fork(agent.run([write("vault/key")]))
  yield* Deferred.await(asked)
  yield* Effect.promise(() => agent.conversation.abort(context))
  yield* Fiber.join(turn)
  expect([yield* Deferred.isDone(ended), read(root, "vault/key")]).toEqual([true, "old\n"])
})

test("Unjudged and a config that does not load are put to nobody, and are told as what they are", function* () {
  const { approve, shown } = person(true, true, true)
  const roots = [ruledProject({ "a/b": "" }), project(), project({ "polydeukes.config.yaml": "unknown: [" })]
  const results = yield* Effect.forEach(roots, (root) =>
    Effect.flatMap(agentIn(root, { approve }), (agent) => agent.run([write("a")]))
  )
  const noConfig = failure(/Blocked: the project's config does not load/)
  expect([results.flat(), shown]).toEqual([[failure(/Unjudged/), noConfig, noConfig], []])
})
