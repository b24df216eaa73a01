// Guards the calls of one toolkit. Both Effect lines share this file, so it imports nothing from `@effect/ai`. guard.ts
// supplies the way to decode and run a call.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { Covenant } from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type * as Evidence from "../../../Evidence.js"
import { own } from "../../core/values.js"
import { type Masking, rootsNamedIn, startMasking } from "../../workspace/steps/secrets.js"
import { type Outcome, unmapped } from "../shared/call.js"
import { guardedCall } from "../shared/guardedCall.js"
import { type HostOptions, parseSettings } from "../shared/settings.js"
import { type PromptMessage, type SessionOfPrompt, type ToolNames } from "./history.js"

type ToolkitMapping = (params: unknown, call: Evidence.Options) => Effect.Effect<CovenantInput, unknown>

export interface ToolkitOptions extends HostOptions {
  readonly tools: Readonly<Record<string, unknown>>
  readonly actor?: CovenantInput["actor"]
  readonly history?: Effect.Effect<{ readonly content: ReadonlyArray<PromptMessage> }> | undefined
}

interface ToolkitCall<A, E> {
  readonly name: string
  /** The parameters as the model sent them. */
  readonly params: unknown
  readonly decodedParams: Effect.Effect<unknown, unknown>
  /** Runs the tool's handler to its end. */
  readonly run: Effect.Effect<A, E>
  /** Used instead of `run` when the call runs in a transaction. */
  readonly runInTransaction?: Effect.Effect<A, E>
  readonly isTrial?: boolean
}

interface ToolGuard {
  /**
   * Prepares to mask the result of one call of any tool. It gives `undefined` if the project has no secrets to mask.
   */
  readonly startMasking: (params: unknown) => Effect.Effect<Masking | undefined>
  readonly allows: (name: string) => boolean
  readonly guard: <A, E>(call: ToolkitCall<A, E>) => Effect.Effect<Outcome<A>, E>
}

/** A prompt records a provider's tool under the provider's name, but its calls arrive under the toolkit's name. */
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
  options: ToolkitOptions,
  sessionOfPrompt: SessionOfPrompt
): Effect.Effect<ToolGuard, never, Covenant> =>
  Effect.map(Effect.context<Covenant>(), (context) => {
    const { actor, approve, history, tools: choices = {} } = options
    const covenant = Context.get(context, Covenant)
    const names = toolNamesOf(tools)
    // Only mappings and `approve` get these services. In a handler they would replace the ones that it was made with.
    const withServices = Effect.mapInputContext((caller: Context.Context<never>) => Context.merge(context, caller))
    const parsed = parseSettings(options, ["tools", "actor", "history"])
    const settings: typeof parsed =
      approve !== undefined && "check" in parsed
        ? { ...parsed, approve: (verdict, call) => withServices(approve(verdict, call)) }
        : parsed
    // The parsed paths are absolute, so the mapping and the check agree even if the process changes its directory.
    const { repoRoot, configLayer } = "check" in parsed ? parsed.check : options

    const describe = Effect.fnUntraced(function* (call: ToolkitCall<unknown, unknown>, mapping: ToolkitMapping) {
      const params = yield* call.decodedParams
      const session = history && sessionOfPrompt((yield* history).content, names)
      return yield* mapping(params, { repoRoot, configLayer, tool: call.name, actor, session })
    })

    return {
      startMasking: (params) =>
        typeof repoRoot === "string"
          ? Effect.suspend(() => startMasking(...rootsNamedIn(repoRoot, params)))
          : Effect.succeed(undefined),
      allows: (name) => own(choices, name) === "allow",
      guard: (call) => {
        const { name: tool, params: args, run, runInTransaction, isTrial } = call
        const mapping = Object.hasOwn(tools, tool) ? own(choices, tool) : undefined
        if (typeof mapping !== "function") {
          return Effect.succeed({ _tag: "Refused", refusal: "check" in settings ? unmapped(tool) : settings })
        }
        const evidence = withServices(describe(call, mapping as ToolkitMapping))
        return guardedCall({ covenant, tool, args, describe: evidence, run, runInTransaction, isTrial }, settings)
      }
    }
  })
