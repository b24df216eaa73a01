// One call of a tool that the guard has a choice for.
import type { JsonObject, ToolExecutionApi, ToolRegistration } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { isUnjudged, type Unjudged } from "../../../Verdict.js"
import type { Outcome, Refusal } from "../shared/call.js"
import { guardedCall } from "../shared/guardedCall.js"
import { advisoryText } from "../shared/modelText.js"
import type { Settings } from "../shared/settings.js"
import type { AnyMapping, Choices } from "./choices.js"
import { advisoryDiagnostic, refusalDiagnostic } from "./diagnostics.js"
import type { CallContext, Run } from "./edge.js"
import { absolutePath, type Action, intercepted, isLocal, withFreeTempDirs } from "./environment.js"
import type { SessionReader } from "./session.js"

export interface Guard {
  readonly settings: Settings | Unjudged
  readonly choices: Choices
  readonly allowsUnmapped: boolean
  readonly actor: CovenantInput["actor"]
  readonly readSession: SessionReader | undefined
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
export class Stopped extends Error {}

/** Unwinds an `edit` whose file changed while a person was asked, since its new text would undo that change. */
class Outdated extends Error {}

export const stop = (api: ToolExecutionApi, refusal: Refusal, hasRun: boolean = false): never => {
  // Said here, because a tool may catch what is thrown.
  api.diagnostic(refusalDiagnostic(refusal, hasRun))
  throw new Stopped(refusal.reason)
}

const guarded = <A>({ api, args, tool }: ToolCall, guard: Guard, action: Action<A>): Promise<Outcome<A>> => {
  const { actor, choices, covenant, readSession, settings } = guard
  if (isUnjudged(settings)) return stop(api, settings)
  const { context } = action
  const { repoRoot } = settings.check
  const describe = Effect.gen(function* () {
    const cwd = api.env && isLocal(api.env) ? yield* absolutePath(api.env, ".", context) : undefined
    const session = readSession && (yield* readSession({ repoRoot, cwd, api, context }))
    return yield* action.describe({ repoRoot, cwd, tool: tool.name, actor, session })
  })
  // The action heeds an abort itself, and keeps the write lock until it has stopped.
  const run = Effect.uninterruptible(
    Effect.promise(() => {
      context.abortSignal?.throwIfAborted()
      return action.act()
    })
  )
  const isEdit = tool.name === "edit" && choices.get("edit") === "builtIn"
  const whenOutdated = isEdit ? Effect.failSync(() => new Outdated()) : undefined
  return guard.run(guardedCall({ covenant, tool: tool.name, args, describe, run, whenOutdated }, settings), context)
}

/** Tells the model what the judge said, and unwinds the tool at a refusal. */
const valueOf = <A>(api: ToolExecutionApi, outcome: Outcome<A>): A => {
  if (outcome._tag !== "Ran") return stop(api, outcome.refusal, outcome._tag === "RefusedAfter")
  const advisory = advisoryText(outcome.advice)
  if (advisory !== undefined) api.diagnostic(advisoryDiagnostic(advisory))
  return outcome.value
}

export const interceptedApi = (call: ToolCall, guard: Guard): ToolExecutionApi => {
  const { api, tool } = call
  if (api.env === undefined) return api
  const env = intercepted(api.env, async (action) => valueOf(api, await guarded(call, guard, action)))
  return { ...api, env: tool.name === "codemode" ? withFreeTempDirs(env, api.env) : env }
}

export const executeIntercepted = async (call: ToolCall, guard: Guard): Executed => {
  try {
    return await call.tool.execute(call.args, interceptedApi(call, guard), call.context)
  } catch (error) {
    if (error instanceof Outdated) return executeIntercepted(call, guard)
    throw error
  }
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

export const executeMapped = async (call: ToolCall, mapping: AnyMapping, guard: Guard): Executed => {
  const { api, args, context, tool } = call
  // The write lock is let go when the tool delegates, or it would wait for a call that waits for the lock.
  const act = () =>
    new Promise<{ readonly executed: Executed }>((letGo) => {
      const done = () => letGo({ executed })
      const executed = Promise.resolve().then(() => tool.execute(args, noticingDelegation(api, done), context))
      executed.then(done, done)
    })
  const outcome = await guarded(call, guard, { describe: (evidence) => mapping(args, evidence), act, context })
  return valueOf(api, outcome).executed
}
