/**
 * Guards the tools of an `@effect/ai` agent, and gives it the project's memory to search and read.
 *
 * @since 0.1.0
 */
import type * as Prompt from "@effect/ai/Prompt"
import * as Tool from "@effect/ai/Tool"
import * as Toolkit from "@effect/ai/Toolkit"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import type * as Covenant from "./Covenant.js"
import type { CovenantInput } from "./CovenantInput.js"
import type * as Evidence from "./Evidence.js"
import { guardToolkit } from "./internal/hosts/effectAi/guard.js"
import { readFields, searchFields } from "./internal/hosts/effectAi/schemas.js"
import {
  readMemory,
  readToolDescription,
  searchMemory,
  searchText,
  searchToolDescription,
  sectionText
} from "./internal/hosts/shared/memoryTools.js"
import type { BlockedCall, ContextOf } from "./internal/hosts/shared/settings.js"
import type { Approve } from "./internal/verbs/approval.js"
import * as Memory from "./Memory.js"
import type * as MemorySection from "./MemorySection.js"
import type * as Transaction from "./Transaction.js"
import type { Blocked, Unavailable, Unjudged } from "./Verdict.js"

export type { BlockedCall }

/**
 * A mapping describes what a call is about to do, usually by passing `call` on to `Evidence`. It can refuse the call by
 * failing with Blocked. Any other failure makes the call Unjudged.
 *
 * @since 0.1.0
 * @category models
 */
export type Mapping<Params, R = never> = (
  params: Params,
  call: Evidence.Options
) => Effect.Effect<CovenantInput, unknown, R>

/**
 * Gives every tool a mapping, or `"allow"` to run it without a check. A tool that the provider runs can only be
 * allowed.
 *
 * @since 0.1.0
 * @category models
 */
export type Mappings<Tools extends Record<string, Tool.Any>> = {
  readonly [Name in keyof Tools]: Tool.RequiresHandler<Tools[Name]> extends true
    ? Mapping<Tool.Parameters<Tools[Name]>, unknown> | "allow"
    : "allow"
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Options<M, R = never> extends Covenant.Options {
  readonly tools: M
  /**
   * The deadline for a call's mapping, for its check and for its wait behind other calls. Each is 30 seconds by
   * default.
   */
  readonly timeout?: Duration.DurationInput | undefined
  readonly actor?: CovenantInput["actor"]
  /** The conversation so far, such as `chat.history`, for rules about earlier tool calls. */
  readonly history?: Effect.Effect<Prompt.Prompt> | undefined
  /**
   * Asks a person about a Blocked call, with no deadline. Only `true` lets the call through, and only that one call.
   */
  readonly approve?: Approve<BlockedCall, R> | undefined
  /**
   * By default each shell command runs in a transaction, which judges what it changed. Pass the transaction's settings,
   * or `false` to judge only the command's text.
   */
  readonly transaction?: boolean | Transaction.Settings | undefined
}

type Refusable<T> =
  T extends Tool.Tool<infer Name, infer Config, infer R>
    ? Tool.Tool<
        Name,
        {
          readonly parameters: Config["parameters"]
          readonly success: Config["success"]
          readonly failure: Schema.Schema<Tool.Failure<T> | Blocked | Unjudged, unknown, Config["failure"]["Context"]>
          readonly failureMode: [Tool.Failure<T>] extends [never] ? "return" : Config["failureMode"]
        },
        R
      >
    : never

/**
 * The same tools, where each mapped one can also fail with Blocked or Unjudged.
 *
 * @since 0.1.0
 * @category models
 */
export type Guarded<Tools extends Record<string, Tool.Any>, M extends Mappings<Tools>> = {
  readonly [Name in keyof Tools]: M[Name] extends "allow" ? Tools[Name] : Refusable<Tools[Name]>
}

/**
 * Wraps a toolkit so that its handlers run only after Upheld. A refusal goes back to the model as the tool's failure,
 * whatever the tool's failure schema and mode are, and the generation continues.
 *
 * @example
 * ```ts
 * import { LanguageModel, Tool, Toolkit } from "@effect/ai"
 * import { Schema } from "effect"
 * import * as EffectAi from "polydeukes-effect/EffectAi"
 * import * as Evidence from "polydeukes-effect/Evidence"
 *
 * const Tools = Toolkit.make(Tool.make("bash", { parameters: { command: Schema.String }, success: Schema.String }))
 *
 * const toolkit = EffectAi.guard(Tools, {
 *   repoRoot: ".",
 *   tools: { bash: ({ command }, call) => Evidence.shell({ ...call, command }) }
 * })
 *
 * export const turn = LanguageModel.generateText({ prompt: "Tidy up.", toolkit })
 * ```
 *
 * @since 0.1.0
 * @category combinators
 */
export const guard = guardToolkit as <
  Tools extends Record<string, Tool.Any>,
  E,
  R,
  const M extends Mappings<Tools>,
  R2 = never
>(
  toolkit: Effect.Effect<Toolkit.WithHandler<Tools>, E, R>,
  options: Options<M, R2>
) => Effect.Effect<Toolkit.WithHandler<Guarded<Tools, M>>, E, R | R2 | Covenant.Covenant | ContextOf<M[keyof M]>>

type MemoryTool<Name extends string, Fields extends Schema.Struct.Fields> = Tool.Tool<
  Name,
  {
    readonly parameters: Schema.Struct<Fields>
    readonly success: Schema.Schema<string>
    readonly failure: Schema.Schema<Unavailable, typeof Unavailable.Encoded>
    readonly failureMode: "return"
  }
>

const readOnly = <Name extends string, Fields extends Schema.Struct.Fields>(tool: MemoryTool<Name, Fields>) =>
  tool
    .annotate(Tool.Readonly, true)
    .annotate(Tool.Destructive, false)
    .annotate(Tool.Idempotent, true)
    .annotate(Tool.OpenWorld, false)

/**
 * The `memory_search` tool. If the search cannot run, the tool fails rather than returning an empty answer.
 *
 * @since 0.1.0
 * @category memory
 */
export const MemorySearch: MemoryTool<"memory_search", { query: Schema.Schema<string> }> = readOnly(
  Tool.make("memory_search", { description: searchToolDescription, ...searchFields, failureMode: "return" })
)

/**
 * The handler of `MemorySearch`. Its deadline is 30 seconds by default.
 *
 * @example
 * ```ts
 * import { LanguageModel, Toolkit } from "@effect/ai"
 * import { Effect } from "effect"
 * import * as EffectAi from "polydeukes-effect/EffectAi"
 *
 * export const turn = LanguageModel.generateText({
 *   prompt: "How do we release?",
 *   toolkit: Toolkit.make(EffectAi.MemorySearch)
 * }).pipe(Effect.provide(EffectAi.layerMemorySearch({ root: ".", limit: 5 })))
 * ```
 *
 * @since 0.1.0
 * @category memory
 */
export const layerMemorySearch = (
  options: Omit<Memory.Options, "query">
): Layer.Layer<Tool.Handler<"memory_search">, never, Memory.Memory> =>
  Toolkit.make(MemorySearch).toLayer(
    Effect.map(Memory.Memory, (memory) => ({
      memory_search: ({ query }) =>
        searchMemory({ ...options, query }).pipe(Effect.map(searchText), Effect.provideService(Memory.Memory, memory))
    }))
  )

/**
 * The `memory_read` tool, which gives the file, lines and text of a section that `memory_search` listed.
 *
 * @since 0.1.0
 * @category memory
 */
export const MemoryRead: MemoryTool<"memory_read", { id: Schema.Schema<string> }> = readOnly(
  Tool.make("memory_read", { description: readToolDescription, ...readFields, failureMode: "return" })
)

/**
 * The handler of `MemoryRead`. It needs no engine, and its deadline is 30 seconds by default.
 *
 * @since 0.1.0
 * @category memory
 */
export const layerMemoryRead = (options: Omit<MemorySection.Options, "id">): Layer.Layer<Tool.Handler<"memory_read">> =>
  Toolkit.make(MemoryRead).toLayer({ memory_read: ({ id }) => Effect.map(readMemory({ ...options, id }), sectionText) })
