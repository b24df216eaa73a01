import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { context } from "../fixtures/piDurable/agent.mjs"
import { project } from "../support/project.js"
import { agentIn, bash, edit, failure, read, readBeforeEdit, script, success, test, toolOf, write } from "./support.js"

const readFirst = () => project({ "polydeukes.config.yaml": readBeforeEdit, "a.ts": "old", "b.ts": "old" })
const unread = failure(/Blocked[^]*read a\.ts before/)
const editA = edit("a.ts", "old", "new")

test("the documented rule permits an edit only after a read of that file succeeded", function* () {
  const root = readFirst()
  const results = yield* (yield* agentIn(root)).run(
    [["read", { path: "b.ts" }]],
    [["read", { path: "a.ts", offset: 99 }]],
    [editA],
    [["read", { path: "./a.ts" }]],
    [editA, write("fresh.ts")]
  )
  expect(results).toEqual([success(), failure(/^/), unread, success(), success(), success(/^.*fresh\.ts$/)])
  expect(read(root, "a.ts")).toBe("new")
})

test("a read counts by its absolute path too, when the root is a link", function* () {
  const [root, link] = [readFirst(), join(project(), "link")]
  symlinkSync(root, link)
  const results = yield* (yield* agentIn(link)).run([["read", { path: join(root, "a.ts") }]], [editA])
  expect(results).toEqual([success(), success()])
})

test("a script's read counts, in that script and in later turns", function* () {
  const root = readFirst()
  const agent = yield* agentIn(root)
  const reads = `await tools.read({ path: "a.ts" }); await tools.read({ path: "b.ts" })`
  yield* agent.run([script(`${reads}; await tools.edit(${JSON.stringify(edit("b.ts", "old", "new")[1])})`)])
  yield* agent.run([editA])
  expect([read(root, "a.ts"), read(root, "b.ts")]).toEqual(["new", "new"])
})

test("a read counts after a reset and in a later fork, but not in an earlier one", function* () {
  const { conversation, run, runIn } = yield* agentIn(readFirst())
  yield* run([["read", { path: "a.ts" }]])
  const { items } = yield* Effect.promise(() => conversation.entries({ order: "ascending" }, 99, undefined, context))
  const forkAt = ({ id }) => Effect.promise(() => conversation.fork(id, { ownership: { kind: "ownerless" } }, context))
  expect(yield* runIn(yield* forkAt(items[0]), [write("a.ts")])).toEqual([unread])
  expect(yield* runIn(yield* forkAt(items.at(-1)), [write("a.ts")])).toEqual([success(), success()])
  yield* Effect.promise(() => conversation.reset("Start again.", context))
  expect(yield* run([write("a.ts")])).toEqual([success()])
})

test("a subagent is guarded, on its own history", function* () {
  const root = readFirst()
  const subagent = toolOf("subagent", async (_, api, context) => {
    const ownership = { kind: "task", taskId: api.taskId }
    const { id } = await api.commit((tx) => tx.createConversation({ ownership }), context)
    const child = await api.conversation(id, context)
    await (await child.submit({ type: "input", content: "go" }, context)).wait(context)
    return {}
  })
  const agent = yield* agentIn(root, { after: [subagent], tools: { subagent: "allow" } })
  // One model plays both agents, so the third round and the last words are the subagent's.
  const results = yield* agent.run([["read", { path: "a.ts" }]], [["subagent", {}]], [editA, write("fresh.ts")])
  expect([results, read(root, "a.ts")]).toEqual([[unread, success()], "old"])
})

test("a long history is sent whole, in order, without the call being judged", function* () {
  const agent = yield* agentIn(readFirst())
  const offsets = Array.from({ length: 120 }, (_, i) => i)
  yield* agent.run(...offsets.map((offset) => [["read", { path: "gone", offset, odd: -0 }]]), [bash("true")])
  const toolCalls = offsets.map((offset) => ({
    name: "read",
    args: { path: "gone", file_path: "gone", offset, odd: 0 },
    succeeded: false
  }))
  expect(agent.inputs.map(({ session }) => session)).toEqual([{ userMessages: [], toolCalls }])
})

test("the session can be left out, and an actor put in", function* () {
  const agent = yield* agentIn(readFirst(), { session: false, actor: { agentType: "tester" } })
  yield* agent.run([bash("true")])
  expect(agent.inputs.map(({ actor, session }) => [actor, session])).toEqual([[{ agentType: "tester" }, undefined]])
})
