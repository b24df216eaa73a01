import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { execFileSync } from "node:child_process"
import { readFileSync } from "node:fs"
import * as ClaudeAgent from "../src/ClaudeAgent.js"
import { embedded, test } from "./EffectAi/support.js"
import { bin } from "./support/calls.js"
import { commitAll, vaultProject, write } from "./support/project.js"
import { env, read } from "./Transaction/support.js"

const agentIn = Effect.fn(function* (repoRoot: string, options = {}) {
  const hooks = yield* ClaudeAgent.hooks({ repoRoot, ...options })
  const recorded = JSON.parse(readFileSync("test/fixtures/hooks/claude.json", "utf8").replaceAll("/ROOT", repoRoot))
  return (event: string, tool_input: object) => {
    const payload = { ...recorded[event], session_id: repoRoot, tool_input }
    return Effect.promise((signal) => hooks[payload.hook_event_name][0].hooks[0](payload, undefined, { signal }))
  }
})

const denial = (reason: RegExp) => ({
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: expect.stringMatching(reason)
  }
})

test(
  "a person is asked about a write and about a command's changes, and only a yes keeps them",
  embedded,
  function* () {
    const [root, answers, shown] = [commitAll(vaultProject({ "vault/key": "old" })), [false, true, false, true], []]
    const send = yield* agentIn(root, { approve: (_, call) => Effect.succeed(answers[shown.push(call) - 1]) })
    const writing = send("PreToolUse Write", { file_path: `${root}/vault/new`, content: "" })
    expect([yield* writing, yield* writing]).toEqual([denial(/vault\/new/), {}])

    const command = Effect.gen(function* () {
      yield* send("PreToolUse Bash", { command: "make" })
      write(root, { "vault/key": "new" })
      return [yield* send("PostToolUse Bash", { command: "make" }), read(root, "vault/key")]
    })
    expect([yield* command, yield* command]).toEqual([
      [{ decision: "block", reason: expect.stringContaining("Undone") }, "old"],
      [{}, "new"]
    ])
    expect(shown[3]).toMatchObject({
      tool: "Bash",
      args: { command: "make" },
      changes: [{ path: "vault/key", post: "new" }]
    })
  }
)

test("the installed hooks can run beside these", embedded, function* () {
  const root = commitAll(vaultProject({ "vault/key": "old" }))
  const send = yield* agentIn(root)
  const recorded = JSON.parse(readFileSync("test/fixtures/hooks/claude.json", "utf8").replaceAll("/ROOT", root))
  const sendToBoth = Effect.fn(function* (event: string) {
    const input = JSON.stringify({ ...recorded[event], session_id: root, tool_input: { command: "make" } })
    const printed = execFileSync(process.execPath, [bin("pdks-effect"), "hook", "claude"], { cwd: root, env, input })
    return String(printed) + JSON.stringify(yield* send(event, { command: "make" }))
  })
  yield* sendToBoth("PreToolUse Bash")
  write(root, { "app.txt": "new" })
  expect([yield* sendToBoth("PostToolUse Bash"), read(root, "app.txt")]).toEqual(["{}", "new"])
  yield* sendToBoth("PreToolUse Bash")
  write(root, { "vault/key": "new" })
  expect([yield* sendToBoth("PostToolUse Bash"), read(root, "vault/key")]).toEqual([
    expect.stringContaining("Undone"),
    "old"
  ])
})

test("with no transaction, a command is judged by its text alone", embedded, function* () {
  const root = vaultProject({ "vault/key": "old" })
  const send = yield* agentIn(root, { transaction: false })
  expect([
    yield* send("PreToolUse Bash", { command: "rm vault/key" }),
    yield* send("PreToolUse Bash", { command: "make" })
  ]).toEqual([denial(/vault/), {}])
  write(root, { "vault/key": "new" })
  expect([yield* send("PostToolUse Bash", { command: "make" }), read(root, "vault/key")]).toEqual([{}, "new"])
})

test("a misspelt option refuses every call, since a hook that throws would let it run", embedded, function* () {
  const send = yield* agentIn(vaultProject(), { transactions: false })
  expect(yield* send("PreToolUse Bash", { command: "make" })).toEqual(denial(/transaction/))
})
