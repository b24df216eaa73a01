// A pi-durable agent tries to change a protected file twice, reads why not, and writes elsewhere. The model is scripted.
import { BACKGROUND_CONTEXT as context } from "@earendil-works/chord/context"
import { createModels } from "@earendil-works/pi-ai/models"
import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai/providers/faux"
import { createRegistry, Harness, MemoryStorage } from "@earendil-works/pi-durable"
import { NodeExecutionEnv } from "@earendil-works/pi-durable/env/node"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import { FileSystem } from "@effect/platform"
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Console, Effect } from "effect"
import { deepStrictEqual } from "node:assert"
import * as Embedded from "polydeukes-effect/Embedded"
import * as PiDurable from "polydeukes-effect/PiDurable"

// Only Node 20 needs this.
if (!("withResolvers" in Promise)) {
  const withResolvers = () => {
    const settlers = {}
    return { promise: new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject })), ...settlers }
  }
  Object.assign(Promise, { withResolvers })
}

const faux = fauxProvider()
const calls = [
  fauxToolCall("write", { path: "schema.sql", content: "drop table users;" }),
  fauxToolCall("bash", { command: "sh generate.sh" }),
  fauxToolCall("memory_search", { query: "schema" }),
  fauxToolCall("memory_read", { id: "database#changing-the-schema" }),
  fauxToolCall("write", { path: "002.sql", content: "drop table users;" })
]
faux.setResponses([
  ...calls.map((call) => fauxAssistantMessage(call, { stopReason: "toolUse" })),
  fauxAssistantMessage("I added a migration.")
])
const models = createModels()
models.setProvider(faux.provider)
const model = { provider: faux.getModel().provider, modelId: faux.getModel().id }

const scratchProject = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const root = yield* fs.makeTempDirectoryScoped()
  const config = 'protectedPaths: [schema.sql]\nmemory: { include: ["*.md"] }\n'
  yield* fs.writeFileString(`${root}/polydeukes.config.yaml`, config)
  yield* fs.writeFileString(`${root}/database.md`, "# Database\n\n## Changing the schema\n\nAdd a migration.\n")
  yield* fs.writeFileString(`${root}/generate.sh`, "echo generated > schema.sql")
  return root
})

const program = Effect.gen(function* () {
  const repoRoot = yield* scratchProject

  const registry = createRegistry()
  registry.install(yield* PiDurable.guard({ repoRoot }))
  registry.install(yield* PiDurable.memorySearch({ root: repoRoot }))
  registry.install(yield* PiDurable.memoryRead({ root: repoRoot }))
  registry.install(CodingTools)

  const env = () => new NodeExecutionEnv({ cwd: repoRoot })
  const harness = yield* Effect.acquireRelease(
    Effect.promise(() => Harness.open(new MemoryStorage(), { models, registry, env }, context)),
    (opened) => Effect.promise(() => opened.close(context))
  )
  const conversation = yield* Effect.promise(() => harness.root(context, { agent: { model } }))
  yield* PiDurable.assertGuarded(yield* Effect.promise(() => conversation.agent(context)))

  const { items } = yield* Effect.promise(async () => {
    const submission = await conversation.submit({ type: "input", content: "Remove the users table." }, context)
    await submission.wait(context)
    return conversation.entries({ order: "ascending" }, 100, undefined, context)
  })
  const results = items.flatMap((entry) => entry.model ?? []).filter((message) => message.role === "toolResult")
  for (const { content, toolName } of results) {
    yield* Console.log(`${toolName}:`, ...content.map((part) => (part.type === "text" ? part.text : "")))
  }
  deepStrictEqual(
    results.map(({ isError }) => isError),
    [true, true, false, false, false]
  )
})

program.pipe(Effect.scoped, Effect.provide([Embedded.layer, NodeContext.layer]), NodeRuntime.runMain)
