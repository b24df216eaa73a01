// Connects the guard to a toolkit of `effect/ai`, whose handlers answer with a stream.
import * as Prompt from "effect/ai/Prompt"
import * as Tool from "effect/ai/Tool"
import * as Toolkit from "effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type { ParseOptions } from "effect/SchemaAST"
import * as Stream from "effect/Stream"
import type { Outcome } from "../shared/call.js"
import { advisoryText } from "../shared/modelText.js"
import { makePromptReader } from "./history.js"
import { markingCommands } from "./markingCommands.js"
import { maskedResults } from "./masking.js"
import { askingOnce, makeQuestions } from "./questions.js"
import { toToolResult } from "./results.js"
import { widened } from "./schemas.js"
import { makeToolGuard, type ToolkitOptions } from "./toolGuard.js"

type Result = Tool.HandlerResult<Tool.Any>

interface Handled {
  readonly tools: Record<string, Tool.Any>
  readonly handle: (
    name: string,
    params: unknown,
    id?: string,
    parseOptions?: ParseOptions
  ) => Effect.Effect<Stream.Stream<Result, unknown>, unknown>
}

const runsElsewhere = (tool: Tool.Any): string | undefined => {
  if (tool.execution === "client") return "the client"
  return Tool.isProviderDefined(tool) && !tool.requiresHandler ? "the provider" : undefined
}

/**
 * Runs a handler's stream to its end, so that the write lock is held until then. Progress is passed on as it arrives.
 */
const finalResult = Effect.fnUntraced(function* (
  results: Stream.Stream<Result, unknown>,
  onProgress: (result: Result) => Effect.Effect<unknown>
) {
  let final: Result | undefined
  yield* Stream.runForEach(results, (each) => (each.preliminary ? onProgress(each) : Effect.sync(() => (final = each))))
  return final ?? (yield* Effect.die(new Error("the tool's handler gave no final result")))
})

/**
 * Makes a stream that emits only the first time it is read. An unguarded toolkit also runs a handler only once per
 * call.
 */
const once = <A, E>(results: Stream.Stream<A, E>): Stream.Stream<A, E> => {
  const unread = [results]
  return Stream.suspend(() => unread.pop() ?? Stream.empty)
}

const resultOf = (outcome: Outcome<Result>): Result => {
  // An MCP server shows a failure to its client only if the failure is marked as coming from the handler.
  const origin = outcome._tag !== "Ran" && { failureOrigin: "handler" as const }
  const result: Result = { ...toToolResult(outcome), ...origin, preliminary: false }
  const text = outcome._tag === "Ran" ? advisoryText(outcome.advice) : undefined
  if (text === undefined || result.modelOutput === undefined) return result
  // If there is a `modelOutput`, the model reads that instead of the encoded result, so the advisory must go there too.
  return { ...result, modelOutput: [...result.modelOutput, Prompt.textPart({ text })] }
}

export const guardToolkit = (
  toolkit: Effect.Effect<Toolkit.WithHandler<Record<string, Tool.Any>>, unknown, unknown>,
  options: ToolkitOptions
): Effect.Effect<unknown, unknown, unknown> => {
  // The reader is made here so that its cache lasts. The effect below runs again for each turn of a conversation.
  const sessionOfPrompt = makePromptReader()
  const built = Effect.gen(function* () {
    const { handle, tools } = (yield* toolkit) as unknown as Handled
    const { allows, guard, startMasking } = yield* makeToolGuard(tools, askingOnce(options), sessionOfPrompt)
    const judgeOnly = yield* makeToolGuard(tools, { ...options, approve: undefined }, sessionOfPrompt)
    const { around, sparing } = makeQuestions((name, params) =>
      judgeOnly.guard({ name, params, decodedParams: Effect.succeed(params), run: Effect.void, isTrial: true })
    )

    for (const [name, tool] of Object.entries(tools)) {
      const place = runsElsewhere(tool)
      if (place !== undefined && !allows(name)) {
        return yield* Effect.die(new Error(`${name} runs at ${place}, where it cannot be guarded: allow or remove it`))
      }
    }

    const guarded: Handled["handle"] = (name, params, id, parseOptions) => {
      const decodedParams = Effect.suspend(() => {
        const schema = Schema.toCodecJson(tools[name]!.parametersSchema as Schema.Codec<unknown>)
        return Schema.decodeUnknownEffect(schema)(params, parseOptions)
      })
      const results = Stream.unwrap(Effect.suspend(() => handle(name, params, id, parseOptions)))
      return Effect.map(Toolkit.PreliminaryBuffer, (size) =>
        Stream.callback<Result, unknown>(
          (queue) => {
            const handler = finalResult(results, (each) => Queue.offer(queue, each))
            return around(tools[name], id, (refusal) => {
              const run = Effect.suspend(() => {
                const refused = refusal()
                return refused ? Effect.succeed(resultOf(refused)) : handler
              })
              return guard({ name, params, decodedParams, run, runInTransaction: markingCommands(run) })
            }).pipe(
              Effect.flatMap((outcome) => Queue.offer(queue, resultOf(outcome))),
              Queue.into(queue)
            )
          },
          { bufferSize: size === "unbounded" ? undefined : size }
        ).pipe(once)
      )
    }

    return {
      tools: Record.map(tools, (tool, name) => (allows(name) ? tool : sparing(name, widened(tool)))),
      handle: (name, ...rest) =>
        Effect.flatMap(startMasking(rest[0]), (masking) => {
          const results = (allows(name) ? handle : guarded)(name, ...rest)
          return masking ? Effect.map(results, (stream) => maskedResults(stream, masking)) : results
        })
    } satisfies Handled
  })
  // `McpServer` reads each tool's id before it builds a toolkit. Only the ids are exposed, because whole tools could be
  // merged into an unguarded toolkit.
  const { tools = {} } = toolkit as Partial<Pick<Handled, "tools">>
  return Object.assign(built, { tools: Record.map(tools, ({ id }) => ({ id })) })
}
