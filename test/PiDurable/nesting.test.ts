import { expect } from "@effect/vitest"
import { Effect, Fiber, Runtime, TestClock } from "effect"
import { existsSync, readdirSync } from "node:fs"
import { join } from "node:path"
import * as Evidence from "../../src/Evidence.js"
import * as EffectAi from "../EffectAi/support.js"
import { project, write as save } from "../support/project.js"
import { afterCheck, once } from "../support/waits.js"
import { agentIn, bash, failure, ruledProject, success, test, toolOf } from "./support.js"

const isQueued = (store) => readdirSync(store, { recursive: true }).some((name) => name.endsWith("/wanted"))

const tools = { outer: (_, call) => Evidence.shell({ ...call, command: "build" }) }

/** Runs a mapped shell tool that awaits `inner` behind a promise, and gives what both came to. */
const awaitedByTool = Effect.fn(function* (root, transaction, inner) {
  const runPromise = Runtime.runPromise(yield* Effect.runtime())
  let awaited
  const outer = toolOf("outer", async () => ((awaited = await runPromise(inner)), {}))
  const [result] = yield* (yield* agentIn(root, { after: [outer], tools, transaction })).run([["outer", {}]])
  return [result, awaited]
})

test("a command that a mapped tool awaits under another guard is refused in the end, and does not run", function* () {
  const [root, transaction] = [ruledProject(), { store: project() }]
  const { outlast, watching } = afterCheck()
  const other = yield* watching(agentIn(root, { transaction }))
  const inner = outlast(other.run([bash("touch made")]))
  expect([yield* awaitedByTool(root, transaction, inner), existsSync(join(root, "made"))]).toEqual([
    [success(), [failure(/Unjudged \(Timeout\).*did not run[^]*outer has held .* 30s, and may be waiting/)]],
    false
  ])
  expect((yield* other.run([bash("touch made")])).at(-1)).toEqual(success())
})

test("so is one of an @effect/ai toolkit", function* () {
  const [root, transaction] = [ruledProject(), { store: project() }]
  const { ran, toolkit } = EffectAi.agent(root, { transaction })
  const { outlast, watching } = afterCheck()
  const inner = outlast(EffectAi.generate(watching(toolkit), [EffectAi.bash("make")]))
  expect([yield* awaitedByTool(root, transaction, inner), ran]).toMatchObject([
    [success(), [{ result: { kind: "Timeout", reason: expect.stringMatching(/may be waiting/) } }]],
    []
  ])
})

test("a command behind another guard's bash waits its turn with no deadline", function* () {
  const [root, transaction] = [ruledProject(), { store: project() }]
  const [first, second] = [yield* agentIn(root, { transaction }), yield* agentIn(root, { transaction })]
  const long = yield* Effect.fork(first.run([bash("touch started; until [ -e go ]; do sleep 0.01; done; touch done")]))
  yield* once(() => existsSync(join(root, "started")))
  const behind = yield* Effect.fork(second.run([bash("ls done")]))
  yield* once(() => isQueued(transaction.store))
  yield* TestClock.adjust("1 day")
  save(root, { go: "" })
  expect([yield* Fiber.join(long), yield* Fiber.join(behind)]).toEqual([[success()], [success(/done/)]])
})
