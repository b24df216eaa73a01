import { expect } from "@effect/vitest"
import { readFileSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { project } from "../support/project.js"
import { agentIn, bash, edit, failure, read, script, success, test, write } from "./support.js"

const [, documentedRule] = /^```yaml\n(.*?)^```/ms.exec(readFileSync("docs/pi-durable.md", "utf8"))
const readFirst = () => project({ "polydeukes.config.yaml": documentedRule, "a.ts": "old", "b.ts": "old" })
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
  expect(results).toEqual([success(), failure(/^/), unread, success(), success(), success()])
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
