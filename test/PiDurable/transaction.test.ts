import { expect } from "@effect/vitest"
import { Deferred, Effect, Fiber, TestClock } from "effect"
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import * as Evidence from "../../src/Evidence.js"
import { context } from "../fixtures/piDurable/agent.mjs"
import { project, write as save } from "../support/project.js"
import { agentIn, bash, failure, read, ruledProject, script, success, test, toolOf, write } from "./support.js"

/** `sh spoil` changes a protected file and a free one, with no word of either in its text. */
const spoilable = () => ruledProject({ spoil: "echo spoiled > vault/key; echo made > made; echo output" })
const stateOf = (root) => [read(root, "vault/key"), existsSync(join(root, "made"))]
const keyBack = ["old\n", true]
const undone = failure(/^output[^]*Blocked: this action ran[^]*vault\/key[^]*undone/i)

const appears = (root, name) =>
  Effect.promise(async () => {
    while (!existsSync(join(root, name))) await setTimeout(5)
  })

test("a command is undone unless transactions are turned off, and the model reads its output and why", function* () {
  const root = spoilable()
  const results = yield* (yield* agentIn(root)).run([bash("sh spoil")], [bash("echo a > a; exit 3")])
  expect([results, stateOf(root), read(root, "a")]).toEqual([[undone, failure(/code 3/)], keyBack, "a\n"])
  expect(results[0].text).not.toContain("did not run")
  expect([yield* (yield* agentIn(root, { transaction: false })).run([bash("sh spoil")]), stateOf(root)]).toEqual([
    [success()],
    ["spoiled\n", true]
  ])
})

test("the advice to use a transaction is given only outside one, where the rules' own is given inside", function* () {
  const calls = [[bash("printf fine | tee a")], [bash("printf todo | tee b")]]
  const [outside] = yield* (yield* agentIn(ruledProject(), { transaction: false })).run(calls[0])
  const [quiet, advised] = yield* (yield* agentIn(ruledProject())).run(...calls)
  expect([outside, quiet, advised]).toEqual([
    success(/a .*in a transaction/),
    success(/^fine$/),
    success(/b:1 no-todo/)
  ])
  expect(advised.text).not.toContain("in a transaction")
})

test("writes beside a running command land at once and stay, also one that was approved", function* () {
  const root = spoilable()
  const turn = yield* Effect.fork(
    (yield* agentIn(root)).run([bash("touch started; until [ -e go ]; do sleep 0.01; done; sh spoil")])
  )
  yield* appears(root, "started")
  const writer = yield* agentIn(root, { approve: () => Effect.succeed(true) })
  expect(yield* writer.run([write("vault/other"), write("notes")], [write("go")])).toEqual([
    success(),
    success(),
    success()
  ])
  expect([yield* Fiber.join(turn), stateOf(root)]).toEqual([[undone], keyBack])
  expect([read(root, "notes"), read(root, "vault/other")]).toEqual(["new\n", "new\n"])
})

test("what a command leaves running is ended if that is asked for", function* () {
  const root = ruledProject()
  const [{ text }] = yield* (yield* agentIn(root, { transaction: { background: "end" } })).run([
    bash("sleep 60 >/dev/null 2>&1 & echo $!")
  ])
  // A process that has ended may stay listed until something reaps it.
  const state = yield* Effect.sync(
    () => spawnSync("ps", ["-o", "state=", "-p", text.trim()], { encoding: "utf8" }).stdout
  )
  expect([text, state]).toEqual([expect.stringMatching(/^\d+\n$/), expect.stringMatching(/^(Z.*\n)?$/)])
})

test("an aborted command is undone too", function* () {
  const root = spoilable()
  const agent = yield* agentIn(root)
  const turn = yield* Effect.fork(agent.run([bash("sh spoil; sleep 60")]))
  yield* appears(root, "made")
  yield* Effect.promise(() => agent.conversation.abort(context))
  yield* Fiber.join(turn)
  expect(stateOf(root)).toEqual(keyBack)
})

test("a person is shown the changes, and a yes keeps them", function* () {
  const [root, shown] = [spoilable(), []]
  const agent = yield* agentIn(root, { approve: (_, call) => Effect.succeed(shown.push(call) > 1) })
  expect([yield* agent.run([bash("sh spoil")], [bash("sh spoil")]), stateOf(root)]).toEqual([
    [undone, success()],
    ["spoiled\n", true]
  ])
  expect(shown[0]).toMatchObject({ tool: "bash", args: { command: "sh spoil" } })
  expect(shown[0].changes).toContainEqual(expect.objectContaining({ path: "vault/key", post: "spoiled\n" }))
})

test("scripts, intercepted tools and mapped ones are covered, the last also after a nested command", function* () {
  const root = spoilable()
  const runner = toolOf(
    "runner",
    async (_, { env, output }, context) => (
      await env.exec("sh spoil", { onOutput: (text) => output(text) }, context),
      {}
    )
  )
  const mapped = toolOf("mapped", async (_, api, context) => {
    await api.executeTool("bash", { command: "touch nested" }, context)
    save(root, { "vault/key": "spoiled" })
    return { output: [{ type: "text", text: "output" }] }
  })
  const tools = { runner: "intercept", mapped: (_, call) => Evidence.shell({ ...call, command: "build" }) }
  const agent = yield* agentIn(root, { after: [runner, mapped], tools })
  const results = yield* agent.run([
    ["runner", {}],
    ["mapped", {}],
    script(`await tools.bash({ command: "sh spoil" })`)
  ])
  expect([results, stateOf(root)]).toEqual([[undone, undone, failure(/Blocked: this action ran/)], keyBack])
})

test("with no checkpoint, or a misspelt setting, the command does not run", function* () {
  const root = spoilable()
  for (const transaction of [{ store: join(project({ file: "" }), "file") }, { reportonly: true }, "yes"]) {
    const results = yield* (yield* agentIn(root, { transaction })).run([bash("sh spoil")])
    expect([results, stateOf(root)]).toEqual([[failure(/Unjudged.*did not run/)], ["old\n", false]])
  }
})

test("an approved write that a mapped shell tool makes is asked about once, and stays", function* () {
  const [root, asked] = [spoilable(), []]
  const mapped = toolOf(
    "mapped",
    async (_, api, context) => (await api.executeTool(...write("vault/key"), context), {})
  )
  const tools = { mapped: (_, call) => Evidence.shell({ ...call, command: "build" }) }
  const approve = (_, { tool }) => Effect.succeed(asked.push(tool) === 1)
  const results = yield* (yield* agentIn(root, { after: [mapped], tools, approve })).run([["mapped", {}]])
  expect([results, asked, read(root, "vault/key")]).toEqual([[success()], ["write"], "new\n"])
})

test("a yes to a write does not cover what a command then makes of that file", function* () {
  const root = spoilable()
  const command = bash("touch started; until [ -e go ]; do sleep 0.01; done; sh spoil")
  const turn = yield* Effect.fork((yield* agentIn(root)).run([command]))
  yield* appears(root, "started")
  const writer = yield* agentIn(root, { approve: () => Effect.succeed(true) })
  expect(yield* writer.run([write("vault/key")], [write("go")])).toEqual([success(), success()])
  expect([yield* Fiber.join(turn), stateOf(root)]).toEqual([[undone], ["new\n", true]])
})

test("a question about a command's changes holds up no other command", function* () {
  const [root, transaction] = [spoilable(), { store: project() }]
  const [asked, answer] = [yield* Deferred.make(), yield* Deferred.make()]
  const approve = () => Effect.zipRight(Deferred.succeed(asked, true), Deferred.await(answer))
  const turn = yield* Effect.fork((yield* agentIn(root, { approve, transaction })).run([bash("sh spoil")]))
  yield* Deferred.await(asked)
  expect(yield* (yield* agentIn(root, { transaction })).run([bash("echo a > a")])).toEqual([success()])
  yield* TestClock.adjust("1 hour")
  yield* Deferred.succeed(answer, true)
  expect([yield* Fiber.join(turn), stateOf(root), read(root, "a")]).toEqual([[success()], ["spoiled\n", true], "a\n"])
})
