import {
  type Agent,
  type Extension,
  hook,
  type JsonObject,
  type ToolRegistration,
  ToolTask,
  type Wrap
} from "@earendil-works/pi-durable"
import { isUnjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import { unmapped } from "../shared/call.js"
import { blindSpot, definitionOf, isIntercepted } from "./choices.js"
import { nestedDiagnostics, refusalDiagnostic } from "./diagnostics.js"
import {
  type Executed,
  executeIntercepted,
  type Guard,
  interceptedApi,
  stop,
  Stopped,
  type ToolCall
} from "./execute.js"
import { executeMapped } from "./mapped.js"
import { isReadTool } from "./memoryTools.js"
import { recordIfNested } from "./nestedCalls.js"

// By identity, since any extension can take the guard's name.
const guards = new WeakMap<Extension, Guard>()

const execute = async (call: ToolCall, guard: Guard, extension: Extension): Executed => {
  const { api, args, context, tool } = call
  const choice = guard.choices.get(tool.name)
  if (choice === "allow") return tool.execute(args, api, context)
  const agent = await api.agent(context)
  const reason = blindSpot(agent, extension, guard.choices, tool.name)
  if (reason !== undefined) return stop(api, invalidInput(reason))
  if (typeof choice === "function") return executeMapped(call, choice, guard)
  if (isIntercepted(guard.choices, tool.name)) return executeIntercepted(call, guard)
  const isAllowed = choice === "ours" && (guard.allowsUnmapped || isReadTool(definitionOf(agent.extensions, tool.name)))
  return isAllowed ? executeIntercepted(call, guard) : stop(api, unmapped(tool.name))
}

export const makeExtension = (guard: Guard): Extension => {
  const { allowsUnmapped, choices, readSession, settings } = guard

  // A wrapper, unlike a hook, sees every hook's rewrite, and runs again when a safe tool is replayed.
  const wrap = (tool: ToolRegistration): ToolRegistration => ({
    ...tool,
    execute: async (validated, api, context) => {
      const args = validated as JsonObject
      const record = async (succeeded: boolean) => {
        if (readSession !== undefined) await recordIfNested({ name: tool.name, args, succeeded }, api, context)
      }
      const result = await execute({ tool, args, api, context }, guard, extension).catch(async (error): Executed => {
        if (error instanceof Stopped) return { isError: true }
        await record(false)
        throw error
      })
      if (result.kind === undefined) await record(!result.isError)
      return result
    },
    // A parked call's clean-up is given the environment too.
    ...(tool.cancel &&
      isIntercepted(choices, tool.name) && {
        cancel: (args, api, context) =>
          tool.cancel!(args, interceptedApi({ tool, args: args as JsonObject, api, context }, guard), context)
      })
  })

  const unmappedRefusal = (name: string) => {
    if (choices.has(name)) return undefined
    // A misspelt `tools` would otherwise turn every mapped tool into an allowed one.
    if (isUnjudged(settings)) return refusalDiagnostic(settings)
    return allowsUnmapped ? undefined : refusalDiagnostic(unmapped(name))
  }

  const extension: Extension = {
    name: "polydeukes-guard",
    wraps: [...choices.keys()].map((tool): Wrap => ({ kind: "tool", tool, wrap })),
    hooks: [
      hook(ToolTask, {
        // A wrapper needs a tool's name, so only a hook can refuse the tools that the guard has never heard of.
        beforeTool: ({ name }) => {
          const refusal = unmappedRefusal(name)
          return refusal && { block: refusal.message }
        },
        afterTool: async ({ name }, result, api, context) => {
          const refusal = unmappedRefusal(name)
          const nested = await nestedDiagnostics(result, api, context)
          if (refusal === undefined && nested.length === 0) return undefined
          // The harness puts "Tool call blocked" before a hook's refusal, which would misname an Unjudged.
          const own = (result.diagnostics ?? []).map((each) =>
            refusal && each.message.endsWith(refusal.message) ? refusal : each
          )
          return { ...result, diagnostics: [...own, ...nested] }
        }
      })
    ]
  }
  guards.set(extension, guard)
  return extension
}

/** Why the agent is not fully guarded, if there is a reason. */
export const whyUnguarded = (agent: Agent): string | undefined => {
  const extension = agent.extensions.find((each) => guards.has(each))
  if (extension === undefined) return "the guard is not installed, or not among the conversation's extensions"
  const { choices, settings } = guards.get(extension)!
  if (isUnjudged(settings)) return settings.reason
  return [...agent.tools, ...agent.callable, ...agent.deferred]
    .map(({ name }) => blindSpot(agent, extension, choices, name))
    .find((reason) => reason !== undefined)
}
