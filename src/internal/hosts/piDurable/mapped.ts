// Runs a tool that has a mapping. Such a tool may start other guarded calls, and those must not wait for its write
// lock.
import type { ToolExecutionApi } from "@earendil-works/pi-durable"
import type { Outcome } from "../shared/call.js"
import type { AnyMapping } from "./choices.js"
import { refusalDiagnostic } from "./diagnostics.js"
import { type Variables, withVariables } from "./environment.js"
import { type Executed, type Guard, guarded, report, type HarnessCall } from "./execute.js"

type Delegation = "conversation" | "createTask" | "executeTool" | "waitForTask"

/** Wraps the api so that `notice` is called whenever the tool starts or awaits other work. */
const noticingDelegation = (api: ToolExecutionApi, notice: () => void): ToolExecutionApi => {
  const noticing = <Name extends Delegation>(name: Name): ToolExecutionApi[Name] =>
    new Proxy(api[name], {
      apply: (method, self, args) => {
        notice()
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

/** A tool that may still be running. It is wrapped in an object so that `await` does not flatten the inner promise. */
interface Started {
  readonly executed: Executed
}

/**
 * Resolves when the tool ends or delegates, which releases the write lock. A tool that kept the lock would wait for a
 * call that is waiting for the lock.
 */
const runUntilDelegation = ({ api, args, context, tool }: HarnessCall): Promise<Started> =>
  new Promise((resolve) => {
    const letGo = () => resolve({ executed })
    const executed = Promise.resolve().then(() => tool.execute(args, noticingDelegation(api, letGo), context))
    executed.then(letGo, letGo)
  })

/** In a transaction, the guard waits for the tool's end even if the tool delegates. */
const runToEnd = async ({ api, args, context, tool }: HarnessCall, variables: Variables): Promise<Started> => {
  const ownApi = { ...api, env: api.env && withVariables(api.env, variables) }
  const executed = Promise.resolve().then(() => tool.execute(args, ownApi, context))
  await Promise.allSettled([executed])
  return { executed }
}

/**
 * Combines the refusal with the tool's output, if it gave any. Structured output is dropped, because a script would
 * mistake it for success.
 */
const resultAfterRefusal = async (outcome: Extract<Outcome<Started>, { _tag: "RefusedAfter" }>): Executed => {
  const diagnostic = refusalDiagnostic(outcome)
  const result = await outcome.value?.executed.catch(() => undefined)
  if (result === undefined || result.kind !== undefined) return { isError: true, diagnostics: [diagnostic] }
  const { structuredOutput: _dropped, diagnostics = [], ...shown } = result
  return { ...shown, isError: true, diagnostics: [...diagnostics, diagnostic] }
}

export const executeMapped = async (call: HarnessCall, mapping: AnyMapping, guard: Guard): Executed => {
  const outcome = await guarded(call, guard, {
    describe: (evidence) => mapping(call.args, evidence),
    act: () => runUntilDelegation(call),
    actInTransaction: (variables) => runToEnd(call, variables),
    context: call.context
  })
  return outcome._tag === "RefusedAfter" ? resultAfterRefusal(outcome) : report(call.api, outcome).executed
}
