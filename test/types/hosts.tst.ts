import { LanguageModel, Tool, Toolkit } from "@effect/ai"
import type { AiError, Chat } from "@effect/ai"
import type { Agent, Extension } from "@earendil-works/pi-durable"
import type { FileSystem, Path } from "@effect/platform"
import { Effect, type Layer, Schema } from "effect"
import { describe, expect, it } from "tstyche"
import * as EffectAi from "../../src/EffectAi.js"
import * as Evidence from "../../src/Evidence.js"
import type { Blocked, Covenant, CovenantInput, Memory, Unjudged } from "../../src/index.js"
import * as PiDurable from "../../src/PiDurable.js"

type Files = FileSystem.FileSystem | Path.Path
type Guarding = Covenant.Covenant | Files

type A = { readonly a: 1 }
type B = { readonly b: 1 }

const repoRoot = "."
declare const needsA: Effect.Effect<CovenantInput.CovenantInput, "fails", A>
declare const needsB: Effect.Effect<CovenantInput.CovenantInput, never, B>

it("Evidence reads files, and fails only with Unjudged", () => {
  type Built = Effect.Effect<CovenantInput.CovenantInput, Unjudged, Files>
  expect(Evidence.write({ repoRoot, path: "a", content: "" })).type.toBe<Built>()
  expect(Evidence.remove({ repoRoot, path: "a" })).type.toBe<Built>()
  expect(Evidence.shell({ repoRoot, command: "ls" })).type.toBe<Built>()
})

describe("PiDurable", () => {
  it("makes extensions without failing", () => {
    expect(PiDurable.guard({ repoRoot })).type.toBe<Effect.Effect<Extension, never, Guarding>>()
    expect(PiDurable.guard({ repoRoot, tools: { a: "allow", b: "intercept" } })).type.toBe<
      Effect.Effect<Extension, never, Guarding>
    >()
    expect(PiDurable.memorySearch({ root: "." })).type.toBe<Effect.Effect<Extension, never, Memory.Memory>>()
    expect(PiDurable.assertGuarded({} as Agent)).type.toBe<Effect.Effect<void, Unjudged>>()
  })

  it("needs the services of every mapping", () => {
    expect(
      PiDurable.guard({ repoRoot, tools: { a: () => needsA, b: (_args, _call) => needsB, c: "allow" } })
    ).type.toBe<Effect.Effect<Extension, never, Guarding | A | B>>()
  })

  it("needs the services of approve", () => {
    expect(PiDurable.guard({ repoRoot, approve: () => Effect.as(needsA, true) })).type.toBe<
      Effect.Effect<Extension, never, Guarding | A>
    >()
    expect(
      PiDurable.guard({
        repoRoot,
        tools: { b: () => needsB },
        approve: (_, { tool }) => Effect.as(needsA, tool === "b")
      })
    ).type.toBe<Effect.Effect<Extension, never, Guarding | A | B>>()
  })

  it("takes arguments annotated in any way", () => {
    interface Run {
      readonly words: ReadonlyArray<string>
      readonly cwd?: string | undefined
    }
    const declared: PiDurable.Mapping<Run> = ({ words }, call) => Evidence.shell({ ...call, command: words.join(" ") })
    const guard = PiDurable.guard({
      repoRoot,
      tools: {
        run: ({ cwd, words }: Run, call) => Evidence.shell({ ...call, cwd, command: words.join(" ") }),
        remove: ({ path }: { path: string }, call) => Evidence.remove({ ...call, path }),
        clean: (_args, call) => Evidence.shell({ ...call, command: "make clean" }),
        declared
      }
    })
    expect(guard).type.toBe<Effect.Effect<Extension, never, Guarding>>()
  })

  it("takes options that were declared apart", () => {
    expect(PiDurable.guard({} as PiDurable.Options)).type.toBe<Effect.Effect<Extension, never, Guarding>>()
    expect(PiDurable.guard({} as PiDurable.Options<PiDurable.Mappings<A>>)).type.toBe<
      Effect.Effect<Extension, never, Guarding | A>
    >()
  })

  it("rejects a misspelt choice, and a mapping that builds no input", () => {
    expect(PiDurable.guard).type.not.toBeCallableWith({ repoRoot, tools: { a: "alow" } })
    expect(PiDurable.guard).type.not.toBeCallableWith({ repoRoot, tools: { a: () => Effect.void } })
  })
})

describe("EffectAi", () => {
  const Tools = Toolkit.make(
    Tool.make("bash", { parameters: { command: Schema.String }, success: Schema.String }),
    Tool.make("wait", { parameters: { days: Schema.NumberFromString }, success: Schema.Number })
  )
  type Handlers = Tool.Handler<"bash"> | Tool.Handler<"wait">

  it("needs the handlers, a judge and the services of every mapping", () => {
    const toolkit = EffectAi.guard(Tools, { repoRoot, tools: { bash: () => needsA, wait: (_params) => needsB } })
    expect<Effect.Effect.Context<typeof toolkit>>().type.toBe<Handlers | Covenant.Covenant | A | B>()
    expect<Effect.Effect.Error<typeof toolkit>>().type.toBe<never>()
  })

  it("needs the services of approve", () => {
    const approve = () => Effect.as(needsA, true)
    const toolkit = EffectAi.guard(Tools, { repoRoot, approve, tools: { bash: "allow", wait: "allow" } })
    expect<Effect.Effect.Context<typeof toolkit>>().type.toBe<Handlers | Covenant.Covenant | A>()
  })

  it("gives a mapping the decoded parameters", () => {
    EffectAi.guard(Tools, {
      repoRoot,
      tools: { bash: "allow", wait: ({ days }) => (expect(days).type.toBe<number>(), needsB) }
    })
  })

  it("puts refusals among a mapped tool's results, not among the generation's errors", () => {
    const toolkit = EffectAi.guard(Tools, {
      repoRoot,
      history: ({} as Chat.Service).history,
      tools: { bash: ({ command }, call) => Evidence.shell({ ...call, command }), wait: "allow" }
    })
    const turn = LanguageModel.generateText({ prompt: "go", toolkit })
    type Result<Name> = Extract<Effect.Effect.Success<typeof turn>["toolResults"][number], { name: Name }>["result"]
    expect<Result<"bash">>().type.toBe<string | Blocked | Unjudged>()
    expect<Result<"wait">>().type.toBe<number>()
    expect<Effect.Effect.Error<typeof turn>>().type.toBe<AiError.AiError>()
    expect<Effect.Effect.Context<typeof turn>>().type.toBe<LanguageModel.LanguageModel | Handlers | Guarding>()
  })

  it("rejects a tool left out, a misspelt choice and the wrong parameters", () => {
    expect(EffectAi.guard).type.toBeCallableWith(Tools, { repoRoot, tools: { bash: "allow", wait: "allow" } })
    expect(EffectAi.guard).type.not.toBeCallableWith(Tools, { repoRoot, tools: { bash: "allow" } })
    expect(EffectAi.guard).type.not.toBeCallableWith(Tools, { repoRoot, tools: { bash: "allow", wait: "alow" } })
    expect(EffectAi.guard).type.not.toBeCallableWith(Tools, {
      repoRoot,
      tools: { bash: "allow", wait: (_params: { days: string }) => needsB }
    })
  })

  it("searches with the Memory service", () => {
    expect(EffectAi.layerMemorySearch({ root: "." })).type.toBe<
      Layer.Layer<Tool.Handler<"memory_search">, never, Memory.Memory>
    >()
  })
})
