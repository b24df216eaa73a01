// An @effect/ai agent tries to change a protected file twice, reads why not, and writes elsewhere. The model is scripted.
import { Chat, LanguageModel, type Response, Tool, Toolkit } from "@effect/ai"
import { Command, CommandExecutor, FileSystem } from "@effect/platform"
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Layer, Schema, Stream } from "effect"
import { deepStrictEqual } from "node:assert"
import { resolve } from "node:path"
import * as EffectAi from "polydeukes-effect/EffectAi"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"

const Files = Toolkit.make(
  Tool.make("write", { parameters: { path: Schema.String, content: Schema.String }, success: Schema.String }),
  Tool.make("bash", {
    parameters: { command: Schema.String },
    success: Schema.String,
    dependencies: [CommandExecutor.CommandExecutor]
  })
)

const turns: Array<Response.PartEncoded> = [
  { type: "tool-call", id: "1", name: "write", params: { path: "schema.sql", content: "drop table users;" } },
  { type: "tool-call", id: "2", name: "bash", params: { command: "sh generate.sh" } },
  { type: "tool-call", id: "3", name: "memory_search", params: { query: "schema" } },
  { type: "tool-call", id: "4", name: "write", params: { path: "002.sql", content: "drop table users;" } },
  { type: "text", text: "I added a migration." }
]

const scriptedModel = Layer.effect(
  LanguageModel.LanguageModel,
  LanguageModel.make({
    generateText: () => Effect.sync(() => turns.splice(0, 1)),
    streamText: () => Stream.dieMessage("this model does not stream")
  })
)

const program = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const repoRoot = yield* fs.makeTempDirectoryScoped()
  const save = (path: string, content: string) => fs.writeFileString(resolve(repoRoot, path), content)
  yield* save("polydeukes.config.yaml", 'protectedPaths: [schema.sql]\nmemory: { include: ["*.md"] }\n')
  yield* save("database.md", "# Database\n\n## Changing the schema\n\nAdd a numbered migration.\n")
  yield* save("generate.sh", "echo generated > schema.sql")
  const run = (command: string) => Command.string(Command.workingDirectory(Command.make("sh", "-c", command), repoRoot))

  const handlers = Layer.merge(
    Files.toLayer({
      write: ({ content, path }) => save(path, content).pipe(Effect.as("written"), Effect.orDie),
      bash: ({ command }) => Effect.orDie(run(command))
    }),
    EffectAi.layerMemorySearch({ root: repoRoot })
  )

  const chat = yield* Chat.fromPrompt("Remove the users table.")
  const toolkit = yield* EffectAi.guard(Toolkit.merge(Files, Toolkit.make(EffectAi.MemorySearch)), {
    repoRoot,
    history: chat.history,
    tools: {
      write: ({ content, path }, call) => Evidence.write({ ...call, path, content }),
      bash: ({ command }, call) => Evidence.shell({ ...call, command }),
      memory_search: "allow"
    }
  }).pipe(Effect.provide(handlers))

  const failed: Array<boolean> = []
  while (true) {
    const response = yield* chat.generateText({ prompt: [], toolkit })
    if (response.toolCalls.length === 0) {
      yield* Console.log(response.text)
      break
    }
    for (const { encodedResult, isFailure, name } of response.toolResults) {
      failed.push(isFailure)
      yield* Console.log(`${name}:`, encodedResult)
    }
  }

  deepStrictEqual(failed, [true, true, false, false])
  deepStrictEqual(yield* Effect.forEach(["schema.sql", "002.sql"], (name) => fs.exists(resolve(repoRoot, name))), [
    false,
    true
  ])
})

program.pipe(Effect.scoped, Effect.provide([Embedded.layer, NodeContext.layer, scriptedModel]), NodeRuntime.runMain)
