import * as Tool from "@effect/ai/Tool"
import type * as Toolkit from "@effect/ai/Toolkit"
import * as Path from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Covenant from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import { type Blocked, Unjudged } from "../../Verdict.js"
import { advisoryText, refusalText } from "../modelText.js"
import { type AnyMapping, checkCall, describeCall, type Settings } from "./judge.js"
import { widened } from "./schemas.js"
import { withOwnLocks, withWriteLock } from "./writeLock.js"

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

// The input has not been validated yet.
const changesFiles = (input: CovenantInput): boolean =>
  Array.isArray(input?.toolCalls) && input.toolCalls.some((call) => call?.fileChange !== undefined)

const guardedCall = (
  describe: Effect.Effect<CovenantInput, Blocked | Unjudged>,
  handler: Effect.Effect<Outcome, unknown>,
  root: string,
  settings: Settings
): Effect.Effect<Outcome, unknown, Covenant.Covenant> => {
  const checkThenRun = (input: CovenantInput, run: Effect.Effect<Outcome, unknown>) =>
    Effect.flatMap(Covenant.verdict(checkCall(input, settings)), (outcome) =>
      outcome._tag === "Upheld"
        ? Effect.map(run, (result) => advised(result, outcome.advisories))
        : Effect.succeed(refused(outcome))
    )
  // A pre-image stays true only if nothing else writes between reading it and the handler's end. What changes no
  // known file, such as a long command, is handed out of the lock to run.
  return Effect.flatten(
    withWriteLock(
      Effect.gen(function* () {
        const input = yield* Effect.either(describe)
        if (Either.isLeft(input)) return Effect.succeed(refused(input.left))
        if (!changesFiles(input.right)) return checkThenRun(input.right, handler)
        return Effect.succeed(yield* checkThenRun(input.right, withOwnLocks(handler)))
      }),
      root
    )
  )
}

const runsAtProvider = (tool: Tool.Any): boolean => Tool.isProviderDefined(tool) && !tool.requiresHandler

export const guardToolkit = (
  toolkit: Effect.Effect<Toolkit.WithHandler<Record<string, Tool.Any>>, unknown, unknown>,
  options: Settings & { readonly tools: Record<string, unknown> }
): Effect.Effect<unknown, unknown, unknown> =>
  Effect.gen(function* () {
    const { handle, tools } = (yield* toolkit) as unknown as Handled
    const context = yield* Effect.context<Covenant.Covenant>()
    const root = (yield* Effect.provide(Path.Path, Path.layer)).resolve(options.repoRoot)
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
        if (tool === undefined || !Predicate.isFunction(choice)) {
          const reason = `the guard has no mapping for the tool ${name}`
          return Effect.succeed(refused(new Unjudged({ kind: "InvalidInput", reason })))
        }
        const describe = describeCall(tool, choice as AnyMapping, params, options)
        const handler = Effect.suspend(() => handle(name, params))
        return Effect.mapInputContext(guardedCall(describe, handler, root, options), (caller: Context.Context<never>) =>
          Context.merge(context, caller)
        )
      }
    } satisfies Handled
  })
