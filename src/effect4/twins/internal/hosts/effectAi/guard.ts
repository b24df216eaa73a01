// Joins the guard to a toolkit of `effect/ai`, whose handlers answer with a stream.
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
import { markingCommands } from "./markingCommands.js"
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

/** Runs a handler to its very end, so that the write lock outlasts it. Progress is passed on as it comes. */
const finalResult = Effect.fnUntraced(function* (
  results: Stream.Stream<Result, unknown>,
  onProgress: (result: Result) => Effect.Effect<unknown>
) {
  let final: Result | undefined
  yield* Stream.runForEach(results, (each) => (each.preliminary ? onProgress(each) : Effect.sync(() => (final = each))))
  return final ?? (yield* Effect.die(new Error("the tool's handler gave no final result")))
})

/** A toolkit runs a handler once for each call, however often the call's stream is read. */
const once = <A, E>(results: Stream.Stream<A, E>): Stream.Stream<A, E> => {
  const unread = [results]
  return Stream.suspend(() => unread.pop() ?? Stream.empty)
}

const resultOf = (outcome: Outcome<Result>): Result => {
  const result: Result = { ...toToolResult(outcome), preliminary: false }
  const text = outcome._tag === "Ran" ? advisoryText(outcome.advice) : undefined
  if (text === undefined || result.modelOutput === undefined) return result
  // The model reads `modelOutput` in place of the encoded result, which holds the advisory.
  return { ...result, modelOutput: [...result.modelOutput, Prompt.textPart({ text })] }
}

export const guardToolkit = (
  toolkit: Effect.Effect<Toolkit.WithHandler<Record<string, Tool.Any>>, unknown, unknown>,
  options: ToolkitOptions
): Effect.Effect<unknown, unknown, unknown> =>
  Effect.gen(function* () {
    const { handle, tools } = (yield* toolkit) as unknown as Handled
    const { allows, guard } = yield* makeToolGuard(tools, options)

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
            const run = finalResult(results, (each) => Queue.offer(queue, each))
            return guard({ name, params, decodedParams, run, runInTransaction: markingCommands(run) }).pipe(
              Effect.flatMap((outcome) => Queue.offer(queue, resultOf(outcome))),
              Queue.into(queue)
            )
          },
          { bufferSize: size === "unbounded" ? undefined : size }
        ).pipe(once)
      )
    }

    return {
      tools: Record.map(tools, (tool, name) => (allows(name) ? tool : widened(tool))),
      handle: (name, ...rest) => (allows(name) ? handle : guarded)(name, ...rest)
    } satisfies Handled
  })
