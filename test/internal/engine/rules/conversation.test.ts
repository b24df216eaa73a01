import { expect, it } from "vitest"
import { makeCallHistory } from "../../../../src/internal/core/callHistory.js"
import { makeReadsTranscript } from "../../../../src/internal/engine/config/readsTranscript.js"
import { makeJudge } from "../../../../src/internal/engine/judge/check.js"
import { followingCalls } from "../../../../src/internal/engine/rules/conversation.js"
import { create, inputOf } from "../../../support/calls.js"
import { project, write } from "../../../support/project.js"
import { checkIn, rule, source } from "../support.js"

const readFirst = (...steps) => ({
  sessionDisciplines: [
    rule(
      { target: source("target.path"), known: source("history", ...steps, { op: "select", path: "args.path" }) },
      { op: "subset", of: "target", in: "known" },
      { sources: { history: { transcript: true } } }
    )
  ]
})
const reads = { op: "toolUses", names: ["read"] }
const inSession = (path: string, toolCalls) => ({
  input: { ...inputOf(create(path)), session: { userMessages: [], toolCalls } }
})

it.each([
  [[reads]],
  [[{ op: "toolUses" }, { op: "afterLast", when: [{ field: "name", eq: "reset" }] }]],
  [[{ op: "select", path: "toolCalls" }]]
])("a history is judged as a plain array is, under %j added midway", (steps) => {
  const [root, judge, history] = [project({ "polydeukes.config.yaml": {} }), makeJudge(), makeCallHistory()]
  const snapshots = [history.snapshot()]
  const tags = new Set()
  for (let i = 0; i < 12; i++) {
    history.append({ name: i % 5 === 4 ? "reset" : "read", args: { path: `f${i}` } })
    snapshots.push(history.snapshot())
    if (i === 3) write(root, { "polydeukes.config.yaml": readFirst(...steps) })
    for (const calls of [snapshots[i + 1], snapshots[i % 4 === 0 ? i >> 1 : i + 1]]) {
      for (const path of ["f0", `f${i}`]) {
        const outcome = checkIn(root, inSession(path, calls), judge)
        expect(outcome).toEqual(checkIn(root, inSession(path, [...calls]), judge))
        if (i >= 3) tags.add(outcome._tag)
      }
    }
  }
  expect(tags.size).toBe(2)
})

it("each call of a history is read once", () => {
  const [history, seen] = [makeCallHistory(), []]
  const follow = followingCalls(([{ value }]) => {
    seen.push(value.toolCalls.map(({ index }) => index))
    return []
  })
  for (const count of [2, 0, 1]) {
    for (let i = 0; i < count; i++) history.append({ name: "read" })
    follow(history.snapshot())
  }
  expect(seen).toEqual([[0, 1], [], [2]])
})

it("tells whether the present config or its layer reads the transcript", () => {
  const root = project({ "polydeukes.config.yaml": {}, layer: readFirst(reads) })
  const readsTranscript = makeReadsTranscript()
  expect([readsTranscript(root, undefined), readsTranscript(root, "layer")]).toEqual([false, true])
  write(root, { layer: {} })
  expect([readsTranscript(root, "layer"), readsTranscript(root, "absent")]).toEqual([false, true])
})
