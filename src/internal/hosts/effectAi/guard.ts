// Connects the guard to a toolkit of `@effect/ai`.
import * as Tool from "@effect/ai/Tool"
import type * as Toolkit from "@effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { makePromptReader } from "./history.js"
import { markingCommands } from "./markingCommands.js"
import { type ToolResult, toToolResult } from "./results.js"
import { widened } from "./schemas.js"
import { makeToolGuard, type ToolkitOptions } from "./toolGuard.js"

interface Handled {
  readonly tools: Record<string, Tool.Any>
  readonly handle: (name: string, params: unknown) => Effect.Effect<ToolResult, unknown>
}

const runsAtProvider = (tool: Tool.Any): boolean => Tool.isProviderDefined(tool) && !tool.requiresHandler

export const guardToolkit = (
  toolkit: Effect.Effect<Toolkit.WithHandler<Record<string, Tool.Any>>, unknown, unknown>,
  options: ToolkitOptions
): Effect.Effect<unknown, unknown, unknown> => {
  // The reader is made here so that its cache lasts. The effect below runs again for each turn of a conversation.
  const sessionOfPrompt = makePromptReader()
  return Effect.gen(function* () {
    const { handle, tools } = (yield* toolkit) as unknown as Handled
    const { allows, guard, startMasking } = yield* makeToolGuard(tools, options, sessionOfPrompt)

    for (const [name, tool] of Object.entries(tools)) {
      if (runsAtProvider(tool) && !allows(name)) {
        return yield* Effect.dieMessage(`${name} runs at the provider, where it cannot be guarded: allow or remove it`)
      }
    }

    const guarded: Handled["handle"] = (name, params) => {
      const decodedParams = Effect.suspend(() =>
        Schema.decodeUnknown(tools[name]!.parametersSchema as unknown as Schema.Schema<unknown>)(params)
      )
      const run = Effect.suspend(() => handle(name, params))
      return Effect.map(
        guard({ name, params, decodedParams, run, runInTransaction: markingCommands(run) }),
        toToolResult
      )
    }

    return {
      tools: Record.map(tools, (tool, name) => (allows(name) ? tool : widened(tool))),
      handle: (name, params) =>
        Effect.flatMap(startMasking(params), (masking) => {
          const result = (allows(name) ? handle : guarded)(name, params)
          return masking ? Effect.mapBoth(result, { onSuccess: masking.mask, onFailure: masking.mask }) : result
        })
    } satisfies Handled
  })
}
