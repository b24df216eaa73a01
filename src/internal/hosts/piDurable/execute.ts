// One call of a tool that the guard has a choice for.
import type { JsonObject, ToolExecutionApi, ToolRegistration } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { isUnjudged, type Unjudged } from "../../../Verdict.js"
import { surrounding } from "../../verbs/guardedWrites.js"
import { transactionEnv } from "../../workspace/transaction/enclosing.js"
import type { Call, Outcome, Refusal } from "../shared/call.js"
import { guardedCall } from "../shared/guardedCall.js"
import { advisoryText } from "../shared/modelText.js"
import type { Settings } from "../shared/settings.js"
import type { Choices } from "./choices.js"
import { advisoryDiagnostic, refusalDiagnostic } from "./diagnostics.js"
import type { CallContext, Run } from "./edge.js"
import { absolutePath, type Action, intercepted, isLocal, withFreeTempDirs } from "./environment.js"
import { aroundCommand, inOpenChangeSets, type OpenTransaction } from "./nesting.js"
import type { SessionReader } from "./session.js"

export interface Guard {
  readonly settings: Settings | Unjudged
  readonly choices: Choices
  readonly allowsUnmapped: boolean
  readonly actor: CovenantInput["actor"]
  readonly readSession: SessionReader | undefined
  readonly openTransactions: Set<OpenTransaction>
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

/** The action heeds an abort itself, so the write lock or the transaction is kept until it has stopped. */
const toItsEnd = <A>(act: () => Promise<A>, { abortSignal }: CallContext): Effect.Effect<A> =>
  Effect.uninterruptible(
    Effect.promise(() => {
      abortSignal?.throwIfAborted()
      return act()
    })
  )

export const guarded = <A>({ api, args, tool }: ToolCall, guard: Guard, action: Action<A>): Promise<Outcome<A>> => {
  const { actor, choices, covenant, openTransactions, readSession, settings } = guard
  if (isUnjudged(settings)) return stop(api, settings)
  const { act, actInTransaction, context } = action
  const { repoRoot } = settings.check
  const isEdit = tool.name === "edit" && choices.get("edit") === "builtIn"
  const call: Call<A, Outdated, FileSystem | Path> = {
    covenant,
    tool: tool.name,
    args,
    describe: Effect.gen(function* () {
      const cwd = api.env && isLocal(api.env) ? yield* absolutePath(api.env, ".", context) : undefined
      const session = readSession && (yield* readSession({ repoRoot, cwd, api, context }))
      return yield* action.describe({ repoRoot, cwd, tool: tool.name, actor, session })
    }),
    run: toItsEnd(act, context),
    runInTransaction:
      actInTransaction &&
      Effect.gen(function* () {
        const transaction = { surrounding: yield* surrounding, variables: yield* transactionEnv }
        return yield* toItsEnd(() => actInTransaction(transaction), context)
      }),
    enclosing: aroundCommand(repoRoot, openTransactions, api),
    isBareCommand: typeof choices.get(tool.name) !== "function",
    whenOutdated: isEdit ? Effect.failSync(() => new Outdated()) : undefined
  }
  const outcome = guardedCall(call, actInTransaction ? settings : { ...settings, transaction: undefined })
  return guard.run(inOpenChangeSets(outcome, repoRoot), context)
}

/** Tells the model what the judge said, and unwinds the tool at a refusal. */
export const report = <A>(api: ToolExecutionApi, outcome: Outcome<A>): A => {
  if (outcome._tag !== "Ran") return stop(api, outcome.refusal, outcome._tag === "RefusedAfter")
  const advisory = advisoryText(outcome.advice)
  if (advisory !== undefined) api.diagnostic(advisoryDiagnostic(advisory))
  return outcome.value
}

export const interceptedApi = (call: ToolCall, guard: Guard): ToolExecutionApi => {
  const { api, tool } = call
  if (api.env === undefined) return api
  const env = intercepted(api.env, async (action) => report(api, await guarded(call, guard, action)))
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
