// Guards the calls of one toolkit. It imports nothing of `@effect/ai`: `guard.ts` says how to decode and run a call.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { Covenant } from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type * as Evidence from "../../../Evidence.js"
import { own } from "../../core/values.js"
import { type Outcome, unmapped } from "../shared/call.js"
import { guardedCall } from "../shared/guardedCall.js"
import { type HostOptions, parseSettings } from "../shared/settings.js"
import { type Message, sessionOfPrompt, type ToolNames } from "./history.js"

type AnyMapping = (params: unknown, call: Evidence.Options) => Effect.Effect<CovenantInput, unknown>

export interface ToolkitOptions extends HostOptions {
  readonly tools: Readonly<Record<string, unknown>>
  readonly actor?: CovenantInput["actor"]
  readonly history?: Effect.Effect<{ readonly content: ReadonlyArray<Message> }> | undefined
}

interface ToolCall<A, E> {
  readonly name: string
  /** As the model sent them. */
  readonly params: unknown
  readonly decodedParams: Effect.Effect<unknown, unknown>
  /** The handler, from its start to its very end. */
  readonly run: Effect.Effect<A, E>
  /** Takes the place of `run` in a transaction. */
  readonly runInTransaction?: Effect.Effect<A, E>
}

export interface ToolGuard {
  readonly allows: (name: string) => boolean
  readonly guard: <A, E>(call: ToolCall<A, E>) => Effect.Effect<Outcome<A>, E>
}

/** A prompt records a provider's tool under the provider's name, while its calls come under the toolkit's. */
const toolNamesOf = (tools: Readonly<Record<string, object>>): ToolNames => {
  const names = new Map<string, string>()
  for (const [name, tool] of Object.entries(tools)) {
    const { providerName } = tool as { readonly providerName?: string }
    if (providerName !== undefined && !Object.hasOwn(tools, providerName)) names.set(providerName, name)
  }
  return names
}

export const makeToolGuard = (
  tools: Readonly<Record<string, object>>,
  options: ToolkitOptions
): Effect.Effect<ToolGuard, never, Covenant> =>
  Effect.map(Effect.context<Covenant>(), (context) => {
    const { actor, approve, history, tools: choices = {} } = options
    const covenant = Context.get(context, Covenant)
    const names = toolNamesOf(tools)
    // For mappings and `approve` alone: these services would displace the ones that a handler was made with.
    const withServices = Effect.mapInputContext((caller: Context.Context<never>) => Context.merge(context, caller))
    const parsed = parseSettings(options, ["tools", "actor", "history"])
    const settings: typeof parsed =
      approve !== undefined && "check" in parsed
        ? { ...parsed, approve: (verdict, call) => withServices(approve(verdict, call)) }
        : parsed
    // Absolute, so that a mapping and the check mean one folder after the process has changed its own.
    const { repoRoot } = "check" in parsed ? parsed.check : options

    const describe = Effect.fnUntraced(function* (call: ToolCall<unknown, unknown>, mapping: AnyMapping) {
      const params = yield* call.decodedParams
      const session = history && sessionOfPrompt(history, (yield* history).content, names)
      return yield* mapping(params, { repoRoot, tool: call.name, actor, session })
    })

    return {
      allows: (name) => own(choices, name) === "allow",
      guard: (call) => {
        const { name: tool, params: args, run, runInTransaction } = call
        const mapping = Object.hasOwn(tools, tool) ? own(choices, tool) : undefined
        if (typeof mapping !== "function") {
          return Effect.succeed({ _tag: "Refused", refusal: "check" in settings ? unmapped(tool) : settings })
        }
        const evidence = withServices(describe(call, mapping as AnyMapping))
        return guardedCall({ covenant, tool, args, describe: evidence, run, runInTransaction }, settings)
      }
    }
  })
