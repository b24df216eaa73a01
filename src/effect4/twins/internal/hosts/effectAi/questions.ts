// Both a tool's `needsApproval` and the guard's `approve` ask a person before the handler starts. This file makes sure
// that only one of them asks, and that neither asks about a call that would be refused whatever the answer.
import type * as Tool from "effect/ai/Tool"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Outcome } from "../shared/call.js"
import type { ToolkitOptions } from "./toolGuard.js"

/** Whether a person has been asked about the running call, and what they answered. */
interface Asked {
  readonly already: boolean
  saidYes?: boolean
}

class CurrentCall extends Context.Service<CurrentCall, Asked>()("polydeukes-effect/Asked") {}

/** Wraps `approve` so that it does not ask about a call for which the tool has already asked. */
export const askingOnce = (options: ToolkitOptions): ToolkitOptions => {
  const { approve } = options
  if (typeof approve !== "function") return options
  const once: typeof approve = Effect.fnUntraced(function* (verdict, call) {
    const asked: Asked = Option.getOrElse(yield* Effect.serviceOption(CurrentCall), () => ({ already: false }))
    return !asked.already && (asked.saidYes = (yield* approve(verdict, call)) === true)
  })
  return { ...options, approve: once }
}

type Refused = Extract<Outcome<unknown>, { readonly _tag: "Refused" }>

export interface Questions {
  /** Wraps a tool so that it does not ask for approval of a call that the judge refuses. */
  readonly sparing: (name: string, tool: Tool.Any) => Tool.Any
  /**
   * Runs a call. If the call needed a person's approval and did not get it, `refusal` returns the answer to give
   * instead of running the handler.
   */
  readonly around: <A, E>(
    tool: Tool.Any | undefined,
    id: string | undefined,
    call: (refusal: () => Refused | undefined) => Effect.Effect<A, E>
  ) => Effect.Effect<A, E>
}

export const makeQuestions = (judge: (name: string, params: unknown) => Effect.Effect<Outcome<unknown>>): Questions => {
  /** The calls for which the tool's own question was skipped. If a refusal was the reason, that is the value. */
  const unasked = new Map<string | undefined, Refused | undefined>()
  return {
    sparing: (name, tool) => {
      const own = tool.needsApproval
      if (!own) return tool
      const needsApproval = Effect.fnUntraced(function* (params: unknown, context: Tool.NeedsApprovalContext) {
        const answer = own === true || own(params, context)
        const outcome = (Effect.isEffect(answer) ? yield* answer : answer) ? yield* judge(name, params) : undefined
        if (outcome?._tag === "Ran") return true
        unasked.set(context.toolCallId, outcome as Refused | undefined)
        return false
      })
      return Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, { needsApproval })
    },
    around: (tool, id, call) =>
      Effect.suspend(() => {
        const refusal = unasked.get(id)
        // An MCP server gives no call id, and never asks the tool's question.
        const asked: Asked = { already: !unasked.delete(id) && id !== undefined && Boolean(tool?.needsApproval) }
        // The refusal may have been temporary, as a timeout is. The call must still not run, because nobody approved
        // it.
        return Effect.provideService(
          call(() => (asked.saidYes ? undefined : refusal)),
          CurrentCall,
          asked
        )
      })
  }
}
