// A process that opens a chain when it is told to, and then logs as many checks as each message asks for.
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Effect, Layer } from "effect"
import { on } from "node:events"
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"
import { clientOf } from "./database.js"

const [address, chain, repoRoot] = process.argv.slice(2)

const messages = on(process, "message")
const answer = (message) => Effect.promise(async () => (process.send(message), (await messages.next()).value[0]))
process.on("disconnect", () => process.exit())

const pre = "export const value = 1\n".repeat(45)
const fileChange = { kind: "modify", path: "src/a.ts", pre, post: `${pre}// more\n` }
const input = {
  toolCalls: [{ name: "write", args: { file_path: fileChange.path }, fileChange }],
  subagentSpawns: [],
  userMessages: [],
  tools: { mutating: ["write"], shell: [], commandArgs: [] }
}

Effect.gen(function* () {
  yield* answer("connected")
  const log = yield* Layer.build(Layer.provide(SqlReplayLog.layer({ chain }), Embedded.layer))
  for (let count = yield* answer("open"); ; count = yield* answer("logged")) {
    yield* Effect.provide(Effect.repeatN(checkCovenant({ repoRoot, input }), count - 1), log)
  }
}).pipe(
  Effect.catchAll((error) => answer(error.kind === "Locked" ? "Locked" : error.message)),
  Effect.scoped,
  Effect.provide(Layer.merge(clientOf(address), NodeContext.layer)),
  NodeRuntime.runMain
)
