// Runs a tool that has a mapping. Such a tool may hand work to other guarded calls, which must not wait for it.
import type { ToolExecutionApi } from "@earendil-works/pi-durable"
import type { Outcome } from "../shared/call.js"
import type { AnyMapping } from "./choices.js"
import { refusalDiagnostic } from "./diagnostics.js"
import { type InTransaction, withVariables } from "./environment.js"
import { type Executed, type Guard, guarded, report, type ToolCall } from "./execute.js"

type Delegation = "conversation" | "createTask" | "executeTool" | "waitForTask"

/** The same api, which also says when the tool starts or awaits other work. */
const noticingDelegation = (api: ToolExecutionApi, notice: (how: Delegation) => void): ToolExecutionApi => {
  const noticing = <Name extends Delegation>(name: Name): ToolExecutionApi[Name] =>
    new Proxy(api[name], {
      apply: (method, self, args) => {
        notice(name)
        return Reflect.apply(method, self, args)
      }
    })
  return {
    ...api,
    conversation: noticing("conversation"),
    createTask: noticing("createTask"),
    executeTool: noticing("executeTool"),
    waitForTask: noticing("waitForTask")
  }
}

/** A tool that may still be running. The box keeps a promise of it from waiting for its end. */
interface Started {
  readonly executed: Executed
}

/** Lets go of the write lock when the tool delegates, or it would wait for a call that waits for the lock. */
const runUntilDelegation = ({ api, args, context, tool }: ToolCall): Promise<Started> =>
  new Promise((resolve) => {
    const letGo = () => resolve({ executed })
    const executed = Promise.resolve().then(() => tool.execute(args, noticingDelegation(api, letGo), context))
    executed.then(letGo, letGo)
  })

/** A transaction lasts to the tool's end, so the commands that the tool waits for must be let inside it. */
const runToEnd = async (call: ToolCall, guard: Guard, { surrounding, variables }: InTransaction): Promise<Started> => {
  const { api, args, context, tool } = call
  let admitsAll = false
  // A nested call's id starts with its caller's. Nothing tells which calls are a task's or a subagent's.
  const admits = ({ callId }: ToolExecutionApi) => admitsAll || callId.startsWith(`${api.callId}/`)
  const notice = (how: Delegation) => void (admitsAll ||= how !== "executeTool")
  const ownApi = { ...noticingDelegation(api, notice), env: api.env && withVariables(api.env, variables) }

  const open = { surrounding, admits }
  guard.openTransactions.add(open)
  const executed = Promise.resolve().then(() => tool.execute(args, ownApi, context))
  await Promise.allSettled([executed])
  guard.openTransactions.delete(open)
  return { executed }
}

/** The refusal, with the output of the tool if it gave one. A script would take structured output for success. */
const resultAfterRefusal = async ({
  refusal,
  value
}: Extract<Outcome<Started>, { _tag: "RefusedAfter" }>): Executed => {
  const diagnostic = refusalDiagnostic(refusal, true)
  const result = await value?.executed.catch(() => undefined)
  if (result === undefined || result.kind !== undefined) return { isError: true, diagnostics: [diagnostic] }
  const { structuredOutput: _dropped, diagnostics = [], ...shown } = result
  return { ...shown, isError: true, diagnostics: [...diagnostics, diagnostic] }
}

export const executeMapped = async (call: ToolCall, mapping: AnyMapping, guard: Guard): Executed => {
  const outcome = await guarded(call, guard, {
    describe: (evidence) => mapping(call.args, evidence),
    act: () => runUntilDelegation(call),
    actInTransaction: (transaction) => runToEnd(call, guard, transaction),
    context: call.context
  })
  return outcome._tag === "RefusedAfter" ? resultAfterRefusal(outcome) : report(call.api, outcome).executed
}
