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
import { type Masking, maskingOf, rootsNamedIn } from "../../workspace/steps/secrets.js"
import { unmapped } from "../shared/call.js"
import { blindSpot, definitionOf, isIntercepted } from "./choices.js"
import { nestedDiagnostics, refusalDiagnostic } from "./diagnostics.js"
import {
  type Executed,
  executeIntercepted,
  type Guard,
  interceptedApi,
  stop,
  ToolStopped,
  type HarnessCall
} from "./execute.js"
import { executeMapped } from "./mapped.js"
import { maskedApi } from "./masking.js"
import { isReadTool } from "./memoryTools.js"
import { recordIfNested } from "./nestedCalls.js"

const guardKey = Symbol("polydeukes-effect/guard")

/** Returns the guard behind an extension. The name would not identify it, because any extension can use that. */
const guardOf = (extension: Extension): Guard | undefined => (extension as { readonly [guardKey]?: Guard })[guardKey]

const execute = async (call: HarnessCall, guard: Guard, extension: Extension): Executed => {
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

  const maskingIn = (args: unknown): Masking | undefined =>
    isUnjudged(settings) ? undefined : maskingOf(guard.projects, ...rootsNamedIn(settings.check.repoRoot, args))

  // The guard is a wrapper rather than a hook. A wrapper sees the arguments after every hook has rewritten them, and
  // runs again when a safe tool is replayed.
  const wrap = (tool: ToolRegistration): ToolRegistration => ({
    ...tool,
    execute: async (validated, api, context) => {
      const args = validated as JsonObject
      const record = async (succeeded: boolean) => {
        if (readSession !== undefined) await recordIfNested({ name: tool.name, args, succeeded }, api, context)
      }
      const masking = maskingIn(args)
      const { api: ownApi, flush } = masking ? maskedApi(api, masking) : { api, flush: undefined }
      const executed = execute({ tool, args, api: ownApi, context }, guard, extension).finally(flush)
      const result = await executed.catch(async (error): Executed => {
        if (error instanceof ToolStopped) return { isError: true }
        await record(false)
        throw error
      })
      if (result.kind === undefined) await record(!result.isError)
      return masking && result.kind === undefined ? masking.mask(result) : result
    },
    // The `cancel` of a parked call gets the environment too, so it must be guarded as well.
    ...(tool.cancel &&
      isIntercepted(choices, tool.name) && {
        cancel: (args, api, context) =>
          tool.cancel!(args, interceptedApi({ tool, args: args as JsonObject, api, context }, guard), context)
      })
  })

  const unmappedRefusal = (name: string) => {
    if (choices.has(name)) return undefined
    // Invalid settings refuse every tool. A misspelt `tools` could otherwise turn every mapped tool into an allowed
    // one.
    if (isUnjudged(settings)) return refusalDiagnostic({ _tag: "Refused", refusal: settings })
    return allowsUnmapped ? undefined : refusalDiagnostic({ _tag: "Refused", refusal: unmapped(name) })
  }

  const extension: Extension = {
    name: "polydeukes-guard",
    wraps: [...choices.keys()].map((tool): Wrap => ({ kind: "tool", tool, wrap })),
    hooks: [
      hook(ToolTask, {
        // A wrapper must name its tool, so only a hook can refuse tools that the guard does not know.
        beforeTool: ({ name }) => {
          const refusal = unmappedRefusal(name)
          return refusal && { block: refusal.message }
        },
        afterTool: async ({ name, arguments: args }, given, api, context) => {
          // Masking here also covers thrown errors, and the results of tools that the guard does not wrap.
          const result = maskingIn(args)?.mask(given) ?? given
          const refusal = unmappedRefusal(name)
          const nested = await nestedDiagnostics(result, api, context)
          if (refusal === undefined && nested.length === 0) return result === given ? undefined : result
          // The harness puts "Tool call blocked" before a hook's refusal. That is wrong for an Unjudged, so it is
          // removed.
          const own = (result.diagnostics ?? []).map((each) =>
            refusal && each.message.endsWith(refusal.message) ? refusal : each
          )
          return { ...result, diagnostics: [...own, ...nested] }
        }
      })
    ]
  }
  // The property is not enumerable, so a copy that may have lost its wrappers or hooks does not pass for the guard.
  return Object.defineProperty(extension, guardKey, { value: guard })
}

/** Says why the agent is not fully guarded, or returns `undefined` if it is. */
export const whyUnguarded = (agent: Agent): string | undefined => {
  const extension = agent.extensions.find((each) => guardOf(each) !== undefined)
  if (extension === undefined) return "the guard is not installed, or not among the conversation's extensions"
  const { choices, settings } = guardOf(extension)!
  if (isUnjudged(settings)) return settings.reason
  return [...agent.tools, ...agent.callable, ...agent.deferred]
    .map(({ name }) => blindSpot(agent, extension, choices, name))
    .find((reason) => reason !== undefined)
}
