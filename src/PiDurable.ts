/**
 * Guards the tools of a pi-durable agent, and gives it the project's memory to search and read.
 *
 * @since 0.1.0
 */
import type { Agent, Extension } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Covenant from "./Covenant.js"
import type { CovenantInput } from "./CovenantInput.js"
import type * as Evidence from "./Evidence.js"
import { type Choice, choicesOf } from "./internal/hosts/piDurable/choices.js"
import { makeRun } from "./internal/hosts/piDurable/edge.js"
import { makeExtension, whyUnguarded } from "./internal/hosts/piDurable/extension.js"
import { readTool, searchTool } from "./internal/hosts/piDurable/memoryTools.js"
import { makeSessionReader } from "./internal/hosts/piDurable/session.js"
import { type BlockedCall, type ContextOf, parseSettings } from "./internal/hosts/shared/settings.js"
import type { Approve } from "./internal/verbs/approval.js"
import { invalidInput } from "./internal/verbs/failures.js"
import { sharedProjects } from "./internal/workspace/steps/secrets.js"
import type * as Memory from "./Memory.js"
import type * as MemorySection from "./MemorySection.js"
import type * as Transaction from "./Transaction.js"
import type { Unjudged } from "./Verdict.js"

export type { BlockedCall }

/**
 * A mapping describes what a call is about to do, usually by passing `call` on to `Evidence`. The harness has already
 * validated `args`, so you can give them the type of the tool's parameters. A mapping can refuse the call by failing
 * with Blocked. Any other failure makes the call Unjudged.
 *
 * @since 0.1.0
 * @category models
 */
export type Mapping<Args, R = never> = {
  // TypeScript checks a method's parameters loosely, which lets a mapping with any type of arguments fit `Options`.
  mapping(args: Args, call: Evidence.Options): Effect.Effect<CovenantInput, unknown, R | FileSystem | Path>
}["mapping"]

/**
 * Says how to guard each tool of your own. Give a mapping, or `"intercept"` to judge what the tool does through
 * `api.env`, or `"allow"` to run it without a check.
 *
 * @since 0.1.0
 * @category models
 */
export type Mappings<R = never> = Readonly<Record<string, Mapping<object, R> | "intercept" | "allow">>

/**
 * @since 0.1.0
 * @category models
 */
export interface Options<M = Mappings, R = never> extends Covenant.Options {
  readonly tools?: M | undefined
  /** What to do with a tool that the guard does not know. By default its calls are Unjudged and do not run. */
  readonly unmapped?: "refuse" | "allow" | undefined
  /**
   * The deadline for gathering a call's evidence, for its check and for its wait behind other calls. Each is 30 seconds
   * by default.
   */
  readonly timeout?: Duration.DurationInput | undefined
  readonly actor?: CovenantInput["actor"]
  /** With `false`, rules do not see the conversation's earlier tool calls, which saves the cost of reading them. */
  readonly session?: boolean | undefined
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

/**
 * An extension under which `write`, `edit` and `bash` act only after Upheld. Install it first.
 *
 * @example
 * ```ts
 * import { createRegistry } from "@earendil-works/pi-durable"
 * import { CodingTools } from "@earendil-works/pi-durable/tools"
 * import { Effect } from "effect"
 * import * as PiDurable from "polydeukes-effect/PiDurable"
 *
 * export const guardedRegistry = Effect.gen(function* () {
 *   const registry = createRegistry()
 *   registry.install(yield* PiDurable.guard({ repoRoot: "." }))
 *   registry.install(CodingTools)
 *   return registry
 * })
 * ```
 *
 * @since 0.1.0
 * @category extensions
 */
export const guard: {
  <R = never>(options: Options<never, R>): Effect.Effect<Extension, never, Covenant.Covenant | FileSystem | Path | R>
  <const M extends Mappings<unknown>, R = never>(
    options: Options<M, R>
  ): Effect.Effect<Extension, never, Covenant.Covenant | FileSystem | Path | R | ContextOf<M[keyof M]>>
} = (options: Options<Mappings<unknown>, unknown>) =>
  Effect.gen(function* () {
    return makeExtension({
      settings: parseSettings(options as Options, ["tools", "unmapped", "actor", "session"]),
      choices: choicesOf(options.tools as Record<string, Choice> | undefined),
      allowsUnmapped: options.unmapped === "allow",
      actor: options.actor,
      readSession: options.session === false ? undefined : makeSessionReader(),
      covenant: yield* Covenant.Covenant,
      projects: yield* sharedProjects,
      // `run` captures all current services, including those that the mappings and `approve` need.
      run: yield* makeRun<FileSystem | Path>()
    })
  })

/**
 * Fails unless the guard is among the agent's extensions, in a position where it sees what each tool does. A
 * conversation that selects its own extensions can leave the guard out, and the harness gives no warning.
 *
 * @example
 * ```ts
 * import { BACKGROUND_CONTEXT } from "@earendil-works/chord/context"
 * import type { Conversation } from "@earendil-works/pi-durable"
 * import { Effect } from "effect"
 * import * as PiDurable from "polydeukes-effect/PiDurable"
 *
 * export const mustBeGuarded = (conversation: Conversation) =>
 *   Effect.flatMap(Effect.promise(() => conversation.agent(BACKGROUND_CONTEXT)), PiDurable.assertGuarded)
 * ```
 *
 * @since 0.1.0
 * @category assertions
 */
export const assertGuarded = (agent: Agent): Effect.Effect<void, Unjudged> =>
  Effect.suspend(() => {
    const reason = whyUnguarded(agent)
    return reason === undefined ? Effect.void : Effect.fail(invalidInput(reason))
  })

/**
 * An extension with the `memory_search` tool, which returns text for the model and `{ hits }` for scripts. A search
 * that cannot run is an error, never an empty list. The deadline is 30 seconds by default.
 *
 * @since 0.1.0
 * @category extensions
 */
export const memorySearch = (options: Omit<Memory.Options, "query">): Effect.Effect<Extension, never, Memory.Memory> =>
  Effect.map(makeRun<Memory.Memory>(), (run) => ({ name: "polydeukes-memory", tools: [searchTool(options, run)] }))

/**
 * An extension with the `memory_read` tool, which gives the file, lines and text of a section that `memory_search`
 * listed. It needs no engine, and its deadline is 30 seconds by default.
 *
 * @since 0.1.0
 * @category extensions
 */
export const memoryRead = (options: Omit<MemorySection.Options, "id">): Effect.Effect<Extension> =>
  Effect.map(makeRun<never>(), (run) => ({ name: "polydeukes-memory-read", tools: [readTool(options, run)] }))
