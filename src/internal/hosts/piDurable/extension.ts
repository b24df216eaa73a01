import {
  type Agent,
  type Extension,
  hook,
  type JsonObject,
  type ToolRegistration,
  ToolTask,
  type Wrap
} from "@earendil-works/pi-durable"
import { cannotJudge, unmapped } from "../shared/guardedCall.js"
import { blindSpot, type Choices, isIntercepted } from "./choices.js"
import { nestedDiagnostics, refusalDiagnostic } from "./diagnostics.js"
import {
  type Executed,
  executeMapped,
  interceptedApi,
  refuse,
  Refused,
  type Settings,
  type ToolCall
} from "./execute.js"
import { recordIfNested } from "./session.js"

// By identity, since any extension can take the guard's name.
const guards = new WeakMap<Extension, Choices>()

export const makeExtension = (choices: Choices, allowsUnmapped: boolean, settings: Settings): Extension => {
  const judged = async (call: ToolCall): Executed => {
    const { api, args, context, tool } = call
    const choice = choices.get(tool.name)
    if (choice === "allow") return tool.execute(args, api, context)
    const reason = blindSpot(await api.agent(context), guard, choices, tool.name)
    if (reason !== undefined) return refuse(api, cannotJudge(reason))
    if (typeof choice === "function") return executeMapped(call, choice, settings)
    if (isIntercepted(choice)) return tool.execute(args, interceptedApi(call, settings), context)
    return refuse(api, unmapped(tool.name))
  }

  // A wrapper, unlike a hook, sees every hook's rewrite, and runs again when a safe tool is replayed.
  const wrap = (tool: ToolRegistration): ToolRegistration => ({
    ...tool,
    execute: async (validated, api, context) => {
      const args = validated as JsonObject
      const record = async (succeeded: boolean) => {
        if (settings.session !== false) await recordIfNested({ name: tool.name, args, succeeded }, api, context)
      }
      const result = await judged({ tool, args, api, context }).catch(async (error: unknown): Executed => {
        if (error instanceof Refused) return { isError: true }
        await record(false)
        throw error
      })
      if (result.kind === undefined) await record(!result.isError)
      return result
    },
    // A parked call's clean-up is given the environment too.
    ...(tool.cancel &&
      isIntercepted(choices.get(tool.name)) && {
        cancel: (args, api, context) =>
          tool.cancel!(args, interceptedApi({ tool, args: args as JsonObject, api, context }, settings), context)
      })
  })

  const unmappedRefusal = (name: string) =>
    allowsUnmapped || choices.has(name) ? undefined : refusalDiagnostic(unmapped(name))

  const guard: Extension = {
    name: "polydeukes-guard",
    wraps: [...choices.keys()].map((tool): Wrap => ({ kind: "tool", tool, wrap })),
    hooks: [
      hook(ToolTask, {
        // There is no wrapper for every name.
        beforeTool: ({ name }) => {
          const refusal = unmappedRefusal(name)
          return refusal && { block: refusal.message }
        },
        afterTool: async ({ name }, result, api, context) => {
          const refusal = unmappedRefusal(name)
          // The harness would call it blocked.
          const own = (result.diagnostics ?? []).map((each) =>
            refusal && each.message.endsWith(refusal.message) ? refusal : each
          )
          return { ...result, diagnostics: [...own, ...(await nestedDiagnostics(result, api, context))] }
        }
      })
    ]
  }
  guards.set(guard, choices)
  return guard
}

/** Why the agent is not fully guarded, if there is a reason. */
export const whyUnguarded = (agent: Agent): string | undefined => {
  const guard = agent.extensions.find((extension) => guards.has(extension))
  if (guard === undefined) return "the guard is not installed, or not among the conversation's extensions"
  return [...agent.tools, ...agent.callable, ...agent.deferred]
    .map(({ name }) => blindSpot(agent, guard, guards.get(guard)!, name))
    .find((reason) => reason !== undefined)
}
