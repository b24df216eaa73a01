// One call of a tool that the guard has a choice for.
import type { JsonObject, ToolExecutionApi, ToolRegistration } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import { guardedCall } from "../shared/guardedCall.js"
import type { AnyMapping } from "./choices.js"
import { advisoryDiagnostic, refusalDiagnostic } from "./diagnostics.js"
import type { CallContext, Run } from "./edge.js"
import { absolutePath, type Ask, intercepted, isLocal } from "./environment.js"
import { sessionOf } from "./session.js"

export interface Settings extends Covenant.Options {
  readonly actor?: CovenantInput["actor"]
  readonly session?: boolean | undefined
  readonly covenant: Covenant.Service
  readonly run: Run<FileSystem | Path>
}

export interface ToolCall {
  readonly tool: ToolRegistration
  readonly args: JsonObject
  readonly api: ToolExecutionApi
  readonly context: CallContext
}

export type Executed = ReturnType<ToolRegistration["execute"]>

/** Unwinds a tool after the model has been told why. */
export class Refused extends Error {}

export const refuse = (api: ToolExecutionApi, refusal: Blocked | Unjudged): never => {
  // Said here, because a tool may catch what is thrown.
  api.diagnostic(refusalDiagnostic(refusal))
  throw new Refused(refusal.reason)
}

const askFor =
  ({ api, tool }: ToolCall, { actor, covenant, run, session = true, ...options }: Settings): Ask =>
  (describe, act, context) => {
    const { repoRoot } = options
    const evidence = Effect.gen(function* () {
      const cwd = api.env && isLocal(api.env) ? yield* absolutePath(api.env, ".", context) : undefined
      const earlier = session ? yield* sessionOf(repoRoot, cwd, api, context) : undefined
      return yield* describe({ repoRoot, cwd, tool: tool.name, actor, session: earlier })
    })
    const call = guardedCall(
      {
        covenant,
        tool: tool.name,
        describe: evidence,
        // The action heeds an abort itself, and keeps the write lock until it has stopped.
        run: ({ advisories }) =>
          Effect.uninterruptible(
            Effect.promise(() => {
              context.abortSignal?.throwIfAborted()
              if (advisories.trim() !== "") api.diagnostic(advisoryDiagnostic(advisories))
              return act()
            })
          ),
        refuse: (refusal) => Effect.sync(() => refuse(api, refusal))
      },
      options
    )
    return run(call, context)
  }

export const interceptedApi = (call: ToolCall, settings: Settings): ToolExecutionApi => {
  const { api } = call
  return { ...api, env: api.env && intercepted(api.env, askFor(call, settings)) }
}

/** The same api, which also says when the tool starts or awaits other work that may be guarded. */
const noticingDelegation = (api: ToolExecutionApi, notice: () => void): ToolExecutionApi => {
  const noticing = <F extends (...args: never) => unknown>(method: F): F =>
    new Proxy(method, { apply: (...call) => (notice(), Reflect.apply(...call)) })
  const { conversation, createTask, executeTool, waitForTask } = api
  return {
    ...api,
    conversation: noticing(conversation),
    createTask: noticing(createTask),
    executeTool: noticing(executeTool),
    waitForTask: noticing(waitForTask)
  }
}

export const executeMapped = async (call: ToolCall, mapping: AnyMapping, settings: Settings): Executed => {
  const { api, args, context, tool } = call
  // The write lock is let go when the tool delegates, or it would wait for a call that waits for the lock.
  const start = () =>
    new Promise<{ readonly executed: Executed }>((letGo) => {
      const done = () => letGo({ executed })
      const executed = Promise.resolve().then(() => tool.execute(args, noticingDelegation(api, done), context))
      executed.then(done, done)
    })
  return (await askFor(call, settings)((evidence) => mapping(args, evidence), start, context)).executed
}
