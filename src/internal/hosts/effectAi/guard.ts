import type { Prompt } from "@effect/ai/Prompt"
import * as Tool from "@effect/ai/Tool"
import type * as Toolkit from "@effect/ai/Toolkit"
import * as Path from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type * as Evidence from "../../../Evidence.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { guardedCall, unmapped } from "../shared/guardedCall.js"
import { advisoryText, refusalText } from "../shared/modelText.js"
import { widened } from "./schemas.js"
import { sessionOf } from "./session.js"

type AnyMapping = (params: unknown, call: Evidence.Options) => Effect.Effect<CovenantInput, unknown>

interface Settings extends Covenant.Options {
  readonly actor?: CovenantInput["actor"]
  readonly history?: Effect.Effect<Prompt> | undefined
}

/** The application reads `result`, and the model `encodedResult`. */
interface Outcome {
  readonly isFailure: boolean
  readonly result: unknown
  readonly encodedResult: unknown
}

interface Handled {
  readonly tools: Record<string, Tool.Any>
  readonly handle: (name: string, params: unknown) => Effect.Effect<Outcome, unknown>
}

const refused = (refusal: Blocked | Unjudged): Outcome => ({
  isFailure: true,
  result: refusal,
  encodedResult: {
    _tag: refusal._tag,
    ...(refusal._tag === "Unjudged" && { kind: refusal.kind }),
    reason: refusalText(refusal)
  }
})

const advised = (outcome: Outcome, advisories: string): Outcome =>
  advisories.trim() === ""
    ? outcome
    : { ...outcome, encodedResult: { result: outcome.encodedResult, advisory: advisoryText(advisories) } }

const describeCall = (tool: Tool.Any, mapping: AnyMapping, encoded: unknown, { actor, history, repoRoot }: Settings) =>
  Effect.gen(function* () {
    const params = yield* Schema.decodeUnknown(Schema.make(tool.parametersSchema.ast))(encoded)
    const session = history && sessionOf(yield* history)
    return yield* mapping(params, { repoRoot, tool: tool.name, actor, session })
  })

const runsAtProvider = (tool: Tool.Any): boolean => Tool.isProviderDefined(tool) && !tool.requiresHandler

export const guardToolkit = (
  toolkit: Effect.Effect<Toolkit.WithHandler<Record<string, Tool.Any>>, unknown, unknown>,
  options: Settings & { readonly tools: Record<string, unknown> }
): Effect.Effect<unknown, unknown, unknown> =>
  Effect.gen(function* () {
    const { handle, tools } = (yield* toolkit) as unknown as Handled
    const context = yield* Effect.context<Covenant.Covenant>()
    const covenant = Context.get(context, Covenant.Covenant)
    // For mappings alone: these services would displace the ones that a handler was made with.
    const withServices = Effect.mapInputContext((caller: Context.Context<never>) => Context.merge(context, caller))
    // An empty root stays empty, so that every call is refused.
    const repoRoot = options.repoRoot && (yield* Effect.provide(Path.Path, Path.layer)).resolve(options.repoRoot)
    const choiceFor = (name: string): unknown => (Object.hasOwn(options.tools, name) ? options.tools[name] : undefined)

    for (const [name, tool] of Object.entries(tools)) {
      if (runsAtProvider(tool) && choiceFor(name) !== "allow") {
        return yield* Effect.dieMessage(`${name} runs at the provider, where it cannot be guarded: allow or remove it`)
      }
    }

    return {
      tools: Record.map(tools, (tool, name) => (choiceFor(name) === "allow" ? tool : widened(tool))),
      handle: (name, params) => {
        const [tool, choice] = [tools[name], choiceFor(name)]
        if (choice === "allow") return handle(name, params)
        if (tool === undefined || !Predicate.isFunction(choice)) return Effect.succeed(refused(unmapped(name)))
        return guardedCall(
          {
            covenant,
            tool: name,
            describe: withServices(describeCall(tool, choice as AnyMapping, params, options)),
            run: ({ advisories }) => Effect.map(handle(name, params), (outcome) => advised(outcome, advisories)),
            refuse: (refusal) => Effect.succeed(refused(refusal))
          },
          { ...options, repoRoot }
        )
      }
    } satisfies Handled
  })
