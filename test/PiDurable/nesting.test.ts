import { expect } from "@effect/vitest"
import { Effect, Fiber, Runtime, TestClock } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import * as Evidence from "../../src/Evidence.js"
import * as Transaction from "../../src/Transaction.js"
import { project, write as save } from "../support/project.js"
import { afterCheck, once } from "../support/waits.js"
import { agentIn, bash, failure, ruledProject, success, test, toolOf } from "./support.js"

const tools = { outer: (_, call) => Evidence.shell({ ...call, command: "build" }) }

/** Runs a mapped shell tool that awaits `inner` behind a promise, and gives what both came to. */
const awaitedByTool = Effect.fn(function* (root, inner) {
  const runPromise = Runtime.runPromise(yield* Effect.runtime())
  let awaited
  const outer = toolOf("outer", async () => ((awaited = await runPromise(inner)), {}))
  const [result] = yield* (yield* agentIn(root, { after: [outer], tools })).run([["outer", {}]])
  return [result, awaited]
})

test("a command that a mapped tool awaits under another guard runs beside it, and is judged", function* () {
  const root = ruledProject()
  const inner = (yield* agentIn(root)).run([bash("touch made; rm v*/k*")])
  const results = yield* awaitedByTool(root, inner)
  expect([results, existsSync(join(root, "made"))]).toEqual([
    [success(), [failure(/Another command was running/)]],
    true
  ])
})

test("an agent's commands are a part of a transaction around its whole turn", function* () {
  const root = ruledProject()
  const agent = yield* agentIn(root)
  const { changes } = yield* Transaction.run(agent.run([bash("touch a"), bash("touch b")]), { repoRoot: root })
  expect(changes.map(({ path }) => path).sort()).toEqual(["a", "b"])
})

test("a command behind another guard's bash waits its turn", function* () {
  const [root, transaction] = [ruledProject(), { store: project() }]
  const [first, { checked, watching }] = [yield* agentIn(root, { transaction }), afterCheck()]
  const second = yield* watching(agentIn(root, { transaction }))
  const long = yield* Effect.fork(first.run([bash("touch started; until [ -e go ]; do sleep 0.01; done; touch done")]))
  yield* once(() => existsSync(join(root, "started")))
  const behind = yield* Effect.fork(second.run([bash("mv done moved")]))
  yield* checked
  yield* TestClock.adjust("29 seconds")
  save(root, { go: "" })
  expect([yield* Fiber.join(long), yield* Fiber.join(behind)]).toEqual([[success()], [success()]])
})
