// Real agents with scripted models. Each makes `calls` writes, and says what they cost.
import { BACKGROUND_CONTEXT as context } from "@earendil-works/chord/context"
import { createModels } from "@earendil-works/pi-ai/models"
import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai/providers/faux"
import { createRegistry, Harness, MemoryStorage, wrapTool } from "@earendil-works/pi-durable"
import { NodeExecutionEnv } from "@earendil-works/pi-durable/env/node"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import { Chat, LanguageModel, Tool, Toolkit } from "@effect/ai"
import { NodeContext } from "@effect/platform-node"
import { Effect, Layer, Schema, Stream } from "effect"
import { strictEqual } from "node:assert"
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs"
import { writeFile } from "node:fs/promises"
import { join } from "node:path"
import * as EffectAi from "polydeukes-effect/EffectAi"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as PiDurable from "polydeukes-effect/PiDurable"
import * as ReplayLog from "polydeukes-effect/ReplayLog"
import { code, project, times } from "./workloads.js"

// All that the harness lacks on Node 20.
Promise.withResolvers ??= () => {
  const settlers = {}
  return { promise: new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject })), ...settlers }
}

/** Milliseconds of processor time, on every thread. */
const cpu = () => {
  const { system, user } = process.cpuUsage()
  return (system + user) / 1000
}

export interface Job {
  readonly config: object
  readonly files?: Record<string, string>
  readonly calls: number
  /** How many writes the pi-durable agent asks for in one turn; one by default. */
  readonly perTurn?: number
  readonly bytes?: number
  readonly isGuarded: boolean
}

const writesOf = ({ bytes = 2048, calls }: Job) =>
  times(calls, (i) => ({ path: `src/app/file${i}.ts`, content: code(bytes, `v${i}`) }))

/** `agent` is given a `startCall`, whose result ends the timing of one tool call. The guard's layers are built inside the measurement. */
const measured = async (job: Job, agent) => {
  const repoRoot = project(job.config, job.files)
  mkdirSync(join(repoRoot, "src/app"), { recursive: true })
  const log = join(project({}), "replay.jsonl")
  const layer = job.isGuarded ? ReplayLog.layer({ path: log }).pipe(Layer.provide(Embedded.layer)) : Layer.empty
  const [writes, perCall] = [writesOf(job), [] as Array<number>]
  const startCall = () => {
    const start = cpu()
    return () => void perCall.push(cpu() - start)
  }
  globalThis.gc?.()
  const start = cpu()
  await Effect.runPromise(
    agent(repoRoot, writes, startCall).pipe(Effect.provide(layer), Effect.provide(NodeContext.layer))
  )
  const total = cpu() - start
  return {
    total,
    perCall,
    written: readdirSync(join(repoRoot, "src/app")).length,
    logBytes: existsSync(log) ? statSync(log).size : 0
  }
}

export const piAgent = (job: Job) =>
  measured(job, (repoRoot, writes, startCall) =>
    Effect.gen(function* () {
      const [faux, models, registry] = [fauxProvider(), createModels(), createRegistry()]
      models.setProvider(faux.provider)
      const timed = (base) => ({
        ...base,
        execute: (...call) => {
          const end = startCall()
          return base.execute(...call).finally(end)
        }
      })
      if (job.isGuarded) registry.install(yield* PiDurable.guard({ repoRoot }))
      registry.install(CodingTools)
      registry.install({ name: "timer", wraps: [wrapTool({ name: "write" }, timed)] })

      // The harness compacts a long context, as it would a real one, and asks the model for a summary with no tools.
      let next = 0
      const respond = ({ messages }) => {
        faux.appendResponses([respond])
        const hasTools = messages.some(({ toolsAdded }) => toolsAdded?.length > 0)
        if (!hasTools || next === writes.length) return fauxAssistantMessage("done")
        const turn = writes
          .slice(next, (next = Math.min(next + (job.perTurn ?? 1), writes.length)))
          .map((write) => fauxToolCall("write", write))
        return fauxAssistantMessage(turn, { stopReason: "toolUse" })
      }
      faux.setResponses([respond])

      yield* Effect.promise(async () => {
        const env = new NodeExecutionEnv({ cwd: repoRoot })
        const harness = await Harness.open(new MemoryStorage(), { models, registry, env: () => env }, context)
        const { id: modelId, provider } = faux.getModel()
        const conversation = await harness.root(context, { agent: { model: { provider, modelId } } })
        await (await conversation.submit({ type: "input", content: "go" }, context)).wait(context)
        await harness.close(context)
        strictEqual(next, writes.length)
      })
    })
  )

const Files = Toolkit.make(
  Tool.make("write", { parameters: { path: Schema.String, content: Schema.String }, success: Schema.String })
)

export const effectAiAgent = (job: Job) =>
  measured(job, (repoRoot, writes, startCall) =>
    Effect.gen(function* () {
      const chat = yield* Chat.fromPrompt("go")
      const write = ({ content, path }) =>
        Effect.promise(() => writeFile(join(repoRoot, path), content).then(() => "written"))
      const plain = Effect.provide(Files, Files.toLayer({ write }))
      const tools = { write: (params, call) => Evidence.write({ ...call, ...params }) }
      const inner = yield* job.isGuarded ? EffectAi.guard(plain, { repoRoot, history: chat.history, tools }) : plain
      const handle = (name, params) =>
        Effect.suspend(() => Effect.ensuring(inner.handle(name, params), Effect.sync(startCall())))

      let next = 0
      const model = yield* LanguageModel.make({
        generateText: () =>
          Effect.succeed([{ type: "tool-call", id: `${next}`, name: "write", params: writes[next++] }]),
        streamText: () => Stream.empty
      })
      const turn = chat.generateText({ prompt: [], toolkit: { tools: inner.tools, handle } })
      yield* Effect.provideService(Effect.repeatN(turn, writes.length - 1), LanguageModel.LanguageModel, model)
    })
  )
