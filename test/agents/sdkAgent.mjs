// An agent of the Claude Agent SDK under `ClaudeAgent.hooks`. With `approve`, a person says yes to every question.
import { NodeContext } from "@effect/platform-node"
import { Effect } from "effect"
import * as ClaudeAgent from "polydeukes-effect/ClaudeAgent"
import * as Embedded from "polydeukes-effect/Embedded"

const [modules, mode] = process.argv.slice(2)
const { query } = await import(`${modules}/@anthropic-ai/claude-agent-sdk/sdk.mjs`)

const guard = ClaudeAgent.hooks({ repoRoot: ".", approve: mode === "approve" ? () => Effect.succeed(true) : undefined })
const hooks = await Effect.runPromise(Effect.provide(guard, [Embedded.layer, NodeContext.layer]))
const options = { hooks, allowedTools: ["Bash", "Write", "Edit", "NotebookEdit", "Read", "Agent"], settingSources: [] }
for await (const message of query({ prompt: "go", options })) {
  if (message.type === "system") console.log(JSON.stringify(message))
}
