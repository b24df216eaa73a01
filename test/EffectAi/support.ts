import { LanguageModel, Tool, Toolkit } from "@effect/ai"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { it } from "@effect/vitest"
import { Effect, Layer, Schema, Stream } from "effect"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as EffectAi from "../../src/EffectAi.js"
import * as Embedded from "../../src/Embedded.js"
import * as Evidence from "../../src/Evidence.js"
import * as TestSpawner from "../../src/TestSpawner.js"

export const embedded = Layer.merge(Embedded.layer, NodeContext.layer)
export const scripted = Layer.merge(TestSpawner.layer, NodeContext.layer)
export const test = (name, layer, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layer))

/** A model that makes each turn's calls, given as [name, params], and then says "done". */
export const model = (...turns) => {
  const prompts = []
  const next = ({ prompt }) => {
    const turn = prompts.push(prompt)
    return turns[turn - 1]?.map(([name, params], n) => ({ type: "tool-call", id: `${turn}.${n}`, name, params }))
  }
  const make = LanguageModel.make({
    generateText: (options) => Effect.sync(() => next(options) ?? [{ type: "text", text: "done" }]),
    streamText: (options) => Stream.suspend(() => Stream.fromIterable(next(options) ?? []))
  })
  const seen = () => prompts.at(-1).content.flatMap(({ content, role }) => (role === "tool" ? content : []))
  return { seen, provide: Effect.provideServiceEffect(LanguageModel.LanguageModel, make) }
}

export const generate = (toolkit, calls, options = {}) =>
  LanguageModel.generateText({ prompt: "go", toolkit, ...options }).pipe(
    Effect.map(({ toolResults }) => toolResults),
    model(calls).provide
  )

export const stream = (toolkit, calls) =>
  Stream.runCollect(LanguageModel.streamText({ prompt: "go", toolkit })).pipe(
    Effect.map((parts) => [...parts].filter(({ type }) => type === "tool-result")),
    // Results stream as their calls finish.
    Effect.map((results) => results.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }))),
    model(calls).provide
  )

const Tools = Toolkit.make(
  Tool.make("write", { parameters: { path: Schema.String, content: Schema.String }, success: Schema.String }),
  Tool.make("bash", { parameters: { command: Schema.String }, success: Schema.UndefinedOr(Schema.String) }),
  Tool.make("read", { parameters: { path: Schema.String }, success: Schema.String })
)

export const mappings = {
  write: ({ content, path }, call) => Evidence.write({ ...call, path, content }),
  bash: ({ command }, call) => Evidence.shell({ ...call, command }),
  read: "allow"
}

export const agent = (repoRoot, options = {}, handlers = {}) => {
  const ran = []
  const layer = Tools.toLayer({
    write: ({ content, path }) =>
      Effect.promise(() => new Promise((resolve) => setTimeout(resolve, 10))).pipe(
        Effect.tap(() => (ran.push(path), writeFileSync(join(repoRoot, path), content))),
        Effect.as("written")
      ),
    bash: ({ command }) => Effect.sync(() => void ran.push(command)),
    read: ({ path }) => Effect.sync(() => readFileSync(join(repoRoot, path), "utf8")),
    ...handlers
  })
  const toolkit = EffectAi.guard(Effect.provide(Tools, layer), { repoRoot, tools: mappings, ...options })
  return { ran, toolkit }
}

export const write = (path, content = "new") => ["write", { path, content }]
export const bash = (command) => ["bash", { command }]

export const rule = (list, declare) => ({
  "polydeukes.config.yaml": { [list]: [{ id: "rule", enforce: "block", declare }] }
})
