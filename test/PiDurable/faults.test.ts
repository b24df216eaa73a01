import { wrapTool } from "@earendil-works/pi-durable"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import { describe, expect } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, TestClock } from "effect"
import { readdirSync } from "node:fs"
import * as Covenant from "../../src/Covenant.js"
import * as Evidence from "../../src/Evidence.js"
import { ExecutableResolver } from "../../src/ExecutableResolver.js"
import * as PiDurable from "../../src/PiDurable.js"
import { Spawner } from "../../src/Spawner.js"
import * as TestSpawner from "../../src/TestSpawner.js"
import { context } from "../fixtures/piDurable/agent.mjs"
import { project } from "../support/project.js"
import { agentIn, bash, failure, ruledProject, success, test, toolOf, write } from "./support.js"

describe("nothing runs", () => {
  const crashes = { dies: () => Effect.die("boom"), throws: () => JSON.parse("{") }
  for (const [name, spawn] of Object.entries(crashes)) {
    const boundary = [Layer.succeed(Spawner, { spawn }), Layer.succeed(ExecutableResolver, { resolve: Effect.succeed })]
    test(
      `when the spawner ${name}`,
      function* () {
        const root = project()
        const results = yield* (yield* agentIn(root)).run([write("a"), bash("touch b")])
        expect([results, readdirSync(root)]).toEqual([[failure(/\] Unjudged/), failure(/\] Unjudged/)], []])
      },
      Layer.provide(Covenant.layer, boundary)
    )
  }

  test(
    "when the root is empty, which is not the working directory",
    function* () {
      const cwd = project()
      yield* TestSpawner.script(TestSpawner.upheld())
      const results = yield* (yield* agentIn("", { cwd })).run([write("a")])
      expect([results, readdirSync(cwd)]).toEqual([[failure(/Unjudged[^]*repoRoot: must not be empty/)], []])
    },
    TestSpawner.layer
  )

  const stuck = Effect.gen(function* () {
    const [root, reached, interrupted] = [project(), yield* Deferred.make(), yield* Deferred.make()]
    const hang = Effect.andThen(Deferred.succeed(reached, true), Effect.never)
    yield* TestSpawner.script(Effect.onInterrupt(hang, () => Deferred.succeed(interrupted, true)))
    const agent = yield* agentIn(root)
    const turn = yield* Effect.fork(agent.run([write("a")]))
    yield* reached
    return { agent, interrupted, root, turn }
  })

  test(
    "when the spawner hangs past the default deadline",
    function* () {
      const { root, turn } = yield* stuck
      yield* TestClock.adjust("30 seconds")
      expect([yield* Fiber.join(turn), readdirSync(root)]).toEqual([[failure(/Unjudged \(Timeout\)/)], []])
    },
    TestSpawner.layer
  )

  test(
    "when the conversation is aborted, which interrupts the check and holds up no later write",
    function* () {
      const { agent, interrupted, root, turn } = yield* stuck
      yield* Effect.promise(() => agent.conversation.abort(context))
      expect(yield* Deferred.isDone(interrupted)).toBe(true)
      yield* Fiber.join(turn)
      yield* TestSpawner.script(TestSpawner.upheld())
      expect([yield* agent.run([write("b")]), readdirSync(root)]).toEqual([[failure(/aborted/), success()], ["b"]])
    },
    TestSpawner.layer
  )
})

describe("assertGuarded", () => {
  const asserted = ({ conversation }) =>
    Effect.promise(() => conversation.agent(context)).pipe(
      Effect.flatMap(PiDurable.assertGuarded),
      Effect.match({ onSuccess: () => "guarded", onFailure: ({ _tag, reason }) => `${_tag}: ${reason}` })
    )
  const own = toolOf("own", async () => ({}))
  const wrapper = { name: "wrapper", wraps: [wrapTool({ name: "own" }, (base) => ({ ...base }))] }
  const select = (agent, extensions) => agent.conversation.configure({ extensions }, context)

  const losses = {
    "a list leaves the guard out": [(agent) => select(agent, [CodingTools]), /not among/],
    "it is removed": [(agent) => select(agent, { remove: [agent.guard] }), /not among/],
    "it is uninstalled": [(agent) => agent.registry.uninstall(agent.guard), /not installed/],
    "another takes its name": [(agent) => agent.registry.install({ name: agent.guard.name }), /not installed/],
    "a wrapper gets inside it": [(agent) => select(agent, [wrapper, agent.guard, own]), /wrapper can rewrite/],
    "a built-in is replaced": [(agent) => agent.registry.install(toolOf("bash", () => {})), /bash is not/]
  }
  for (const [name, [lose, reason]] of Object.entries(losses)) {
    test(`passes, and then fails when ${name}`, function* () {
      const agent = yield* agentIn(project(), { after: [own, wrapper], tools: { own: () => Effect.fail("unused") } })
      expect(yield* asserted(agent)).toBe("guarded")
      yield* Effect.promise(async () => lose(agent))
      expect(yield* asserted(agent)).toMatch(new RegExp(`^Unjudged: .*${reason.source}`))
    })
  }
})

test("a misspelt option refuses every call that it could bear on, and fails assertGuarded", function* () {
  const slips = { timeoutMs: "timeout", configlayer: "configLayer", aprove: "approve", tool: "tools" }
  for (const [given, meant] of Object.entries(slips)) {
    const root = ruledProject()
    const agent = yield* agentIn(root, { after: [toolOf("own", async () => ({}))], unmapped: "allow", [given]: 1 })
    const refusal = failure(new RegExp(`Unjudged[^]*${given} is not an option; did you mean ${meant}`))
    expect(yield* agent.run([write("a"), ["own", {}]])).toEqual([refusal, refusal])
    const asserted = PiDurable.assertGuarded(yield* Effect.promise(() => agent.conversation.agent(context)))
    expect((yield* Effect.flip(asserted)).reason).toContain(meant)
  }
})

test("an abort that comes with the verdict stops the action", function* () {
  const [root, controller] = [ruledProject(), new AbortController()]
  // A signal that tells no listener, as when the abort lands after the last point at which a fiber can be interrupted.
  const abortSignal = {
    addEventListener() {},
    removeEventListener() {},
    throwIfAborted: () => controller.signal.throwIfAborted()
  }
  const deaf = (base) => ({
    ...base,
    execute: (args, api, context) => base.execute(args, api, { ...context, abortSignal })
  })
  const ran = []
  const agent = yield* agentIn(root, {
    after: [
      toolOf("own", async () => (ran.push("own"), {})),
      { name: "deaf", wraps: [wrapTool({ name: "own" }, deaf)] }
    ],
    session: false,
    tools: { own: (_, call) => (controller.abort(), Evidence.shell({ ...call, command: "true" })) }
  })
  expect([yield* agent.run([["own", {}]]), agent.inputs.length, ran]).toEqual([[failure(/abort/)], 1, []])
})
