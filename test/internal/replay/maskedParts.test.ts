// A secret value may turn up in any part of an entry, and not only in the calls.
import { expect } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { readFileSync } from "node:fs"
import { Blocked, Covenant, Memory } from "../../../src/index.js"
import { makeCallHistory } from "../../../src/internal/core/callHistory.js"
import { create, inputOf, judge } from "../../support/calls.js"
import { project, vaultProject } from "../../support/project.js"
import { newLog, readFirst, recording, test } from "../../support/replay.js"

const secret = "made-up-4Rk8Xw2Qm7"

const logAfter = function* (input, engine?) {
  const [root, path] = [vaultProject({ ".env": `API_KEY=${secret}\n` }), newLog()]
  yield* recording(path, engine)(judge(root, { ...inputOf(create("a")), ...input }))
  return readFileSync(path, "utf8")
}

const text = `use ${secret}`

const inputs = {
  "a user's message": { userMessages: [{ text }] },
  "a session's channel": { session: { userMessages: [], toolCalls: [], channels: { sidecar: text } } }
}

for (const [name, input] of Object.entries(inputs)) {
  test(`a secret in ${name} is masked`, function* () {
    expect(yield* logAfter(input)).toContain("use [redacted")
  })
}

test("a secret in the words of a judge that does not mask is masked", function* () {
  const engine = Layer.merge(
    Layer.succeed(Covenant.Covenant, { check: () => Effect.fail(new Blocked({ reason: text, findings: [] })) }),
    Layer.succeed(Memory.Memory, { search: () => Effect.die("no search is made") })
  )
  expect(yield* logAfter({}, engine)).toContain("use [redacted")
})

test("a rule about earlier calls loses its words once a growing history holds a secret file", function* () {
  const [root, path] = [project({ "polydeukes.config.json": { sessionDisciplines: [readFirst] } }), newLog()]
  const history = makeCallHistory()
  const checkAfterWriting = (file: string) =>
    Effect.suspend(() => {
      history.append({ name: "write", args: { path: file, content: "A=1" } })
      return judge(root, { ...inputOf(create("a")), session: { userMessages: [], toolCalls: history.snapshot() } })
    })
  yield* recording(path)(Effect.forEach(["b", ".env", "c"], checkAfterWriting))
  const entries = readFileSync(path, "utf8").trim().split("\n").slice(1)
  expect(entries.map((line) => line.includes("read first"))).toEqual([true, false, false])
})

test("a rule about earlier calls loses its words in a log that redacts a file which another log did not", function* () {
  const root = project({ "polydeukes.config.json": { sessionDisciplines: [readFirst] } })
  const history = makeCallHistory()
  history.append({ name: "write", args: { path: "notes", content: "private" } })
  const check = judge(root, { ...inputOf(create("a")), session: { userMessages: [], toolCalls: history.snapshot() } })
  const paths = [newLog(), newLog()]
  yield* recording(paths[0])(check)
  yield* recording(paths[1], undefined, { redact: ["notes"] })(check)
  expect(paths.map((path) => readFileSync(path, "utf8").includes("read first"))).toEqual([true, false])
})
