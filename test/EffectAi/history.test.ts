import { Chat, Prompt, Tool, Toolkit } from "@effect/ai"
import { expect } from "@effect/vitest"
import { Effect, Schema } from "effect"
import * as EffectAi from "../../src/EffectAi.js"
import { Blocked } from "../../src/index.js"
import { vaultProject } from "../support/project.js"
import { agent, bash, embedded, generate, model, test } from "./support.js"

const exchange = (command) => [
  {
    role: "assistant",
    content: [{ type: "tool-call", id: "1", name: "bash", params: { command }, providerExecuted: false }]
  },
  {
    role: "tool",
    content: [{ type: "tool-result", id: "1", name: "bash", isFailure: false, result: "", providerExecuted: false }]
  }
]
const promptOf = (...commands) => Prompt.make(commands.flatMap(exchange))

/** A mapping that notes the finished calls that it is given. */
const noting =
  (seen) =>
  (_, { session }) => (seen.push(session.toolCalls), Effect.fail(new Blocked({ reason: "seen" })))

const callsSeenIn = Effect.fn(function* (...prompts) {
  const seen = []
  const history = Effect.sync(() => prompts.shift())
  const { toolkit } = agent(vaultProject(), { history, tools: { bash: noting(seen) } })
  while (prompts.length > 0) yield* generate(toolkit, [bash("ls")])
  return seen
})

const commandsOf = (calls) => calls.map(({ args }) => args.command).join("")

test("a prompt that grows is read only at its end, also when its messages are copies", embedded, function* () {
  const first = promptOf("a")
  const seen = yield* callsSeenIn(first, Prompt.merge(first, promptOf("b")), promptOf("a", "b", "c"))
  expect(seen.map(commandsOf)).toEqual(["a", "ab", "abc"])
  expect(new Set(seen.map(([call]) => call)).size).toBe(1)
})

test("a system prompt or a last reminder that changes does not start the reading again", embedded, function* () {
  const framed = (note, ...commands) =>
    Prompt.make([{ role: "system", content: note }, ...commands.flatMap(exchange), { role: "user", content: note }])
  const seen = yield* callsSeenIn(framed("early", "a"), framed("late", "a", "b"))
  expect(seen.map(commandsOf)).toEqual(["a", "ab"])
  expect(seen[1][0]).toBe(seen[0][0])
})

test("forks, cuts, edits and other conversations each get their own calls", embedded, function* () {
  const [a, b, c, x] = [..."abcx"].map((command) => promptOf(command))
  const prompts = [[a, b], [a, c], [a, b, c], [b, c], [a, x, c], [x], [], [a], [a, b, c, x]]
  const seen = yield* callsSeenIn(
    ...prompts.map((parts) => parts.reduce((all, part) => Prompt.merge(all, part), Prompt.empty))
  )
  expect(seen.map(commandsOf)).toEqual(["ab", "ac", "abc", "bc", "axc", "x", "", "a", "abcx"])
})

test("a provider's tool has one name, in a call and in the history", embedded, function* () {
  const names = { id: "test.bash", toolkitName: "TestBash", providerName: "bash" }
  const parameters = { command: Schema.String }
  const Kit = Toolkit.make(Tool.providerDefined({ ...names, args: {}, parameters, requiresHandler: true })({}))
  const handled = Effect.provide(Kit, Kit.toLayer({ TestBash: () => Effect.void }))
  const [seen, chat] = [[], yield* Chat.fromPrompt(promptOf("ls"))]
  const options = { repoRoot: vaultProject(), history: chat.history, tools: { TestBash: noting(seen) } }
  const turn = chat.generateText({ prompt: "go", toolkit: EffectAi.guard(handled, options) })
  yield* model([["TestBash", { command: "pwd" }]]).provide(turn)
  expect(seen).toEqual([[{ name: "TestBash", args: { command: "ls" }, succeeded: true }]])
})
