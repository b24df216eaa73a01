// Runs one call of a tool that the guard knows.
import type { JsonObject, ToolExecutionApi, ToolRegistration } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { isUnjudged, type Unjudged } from "../../../Verdict.js"
import type { Projects } from "../../engine/adapter/projects.js"
import { Enclosing, transactionEnv } from "../../workspace/service/enclosing.js"
import { openStepsOn } from "../../workspace/service/workspace.js"
import { guardsRead } from "../../engine/secrets/secrets.js"
import { type Call, type Outcome, type Refusal, refusalIn, type Refused } from "../shared/call.js"
import { guardedCall } from "../shared/guardedCall.js"
import { advisoryText } from "../shared/modelText.js"
import type { Settings } from "../shared/settings.js"
import type { Choices } from "./choices.js"
import { advisoryDiagnostic, refusalDiagnostic } from "./diagnostics.js"
import type { CallContext, RunEffect } from "./edge.js"
import { absolutePath, type EnvironmentAction, intercepted, isLocal, withFreeTempDirs } from "./environment.js"
import type { SessionReader } from "./session.js"

export interface Guard {
  readonly settings: Settings | Unjudged
  readonly choices: Choices
  readonly allowsUnmapped: boolean
  readonly actor: CovenantInput["actor"]
  readonly readSession: SessionReader | undefined
  readonly covenant: Covenant.Service
  readonly projects: Projects
  readonly run: RunEffect<FileSystem | Path>
}

export interface HarnessCall {
  readonly tool: ToolRegistration
  readonly args: JsonObject
  readonly api: ToolExecutionApi
  readonly context: CallContext
}

export type Executed = ReturnType<ToolRegistration["execute"]>

/** Thrown to stop a tool, after the model has been told why. */
export class ToolStopped extends Error {}

/**
 * Thrown to restart an `edit` whose file changed while a person was being asked. Its new text would undo that change.
 */
class Outdated extends Error {}

const stopFor = (api: ToolExecutionApi, refused: Refused): never => {
  // The refusal is reported here, because the tool may catch the error below.
  api.diagnostic(refusalDiagnostic(refused))
  throw new ToolStopped(refusalIn(refused).reason)
}

export const stop = (api: ToolExecutionApi, refusal: Refusal): never => stopFor(api, { _tag: "Refused", refusal })

/**
 * The action is not interrupted, because it reacts to an abort by itself. The write lock or the transaction is
 * therefore held until the action has really stopped.
 */
const toItsEnd = <A>(act: () => Promise<A>, { abortSignal }: CallContext): Effect.Effect<A> =>
  Effect.uninterruptible(
    Effect.promise(() => {
      abortSignal?.throwIfAborted()
      return act()
    })
  )

/**
 * Makes the call part of any `Transaction.run` that the user has open on this root, for example around the agent's
 * whole turn. Effect's context does not pass through the harness, so the open transactions are looked up.
 */
const withinPrograms = <A, E, R>(call: Effect.Effect<A, E, R>, repoRoot: string): Effect.Effect<A, E, R> =>
  Effect.flatMap(openStepsOn(repoRoot, "program"), (ids) =>
    ids.length === 0 ? call : Effect.provideService(call, Enclosing, { ids })
  )

export const guarded = <A>(
  { api, args, tool }: HarnessCall,
  guard: Guard,
  action: EnvironmentAction<A>
): Promise<Outcome<A>> => {
  const { actor, choices, covenant, readSession, settings } = guard
  if (isUnjudged(settings)) return stop(api, settings)
  const { act, actInTransaction, context } = action
  const { repoRoot, configLayer } = settings.check
  const isEdit = tool.name === "edit" && choices.get("edit") === "builtIn"
  const folder = api.env && isLocal(api.env) ? absolutePath(api.env, ".", context) : Effect.succeed(undefined)
  const call: Call<A, Outdated, FileSystem | Path> = {
    covenant,
    tool: tool.name,
    args,
    describe: Effect.flatMap(folder, (cwd) =>
      Effect.flatMap(readSession?.({ repoRoot, cwd, api, context }) ?? Effect.succeed(undefined), (session) =>
        action.describe({ repoRoot, configLayer, cwd, tool: tool.name, actor, session })
      )
    ),
    writesOnly: action.writesOnly,
    run: toItsEnd(act, context),
    runInTransaction:
      actInTransaction &&
      Effect.flatMap(transactionEnv, (variables) => toItsEnd(() => actInTransaction(variables), context)),
    isBehindPromise: true,
    isBareCommand: typeof choices.get(tool.name) !== "function",
    whenOutdated: isEdit ? Effect.failSync(() => new Outdated()) : undefined
  }
  return guard.run(withinPrograms(guardedCall(call, settings), repoRoot), context)
}

/** Reports any advice or refusal to the model. After a refusal it throws, to stop the tool. */
export const report = <A>(api: ToolExecutionApi, outcome: Outcome<A>): A => {
  if (outcome._tag !== "Ran") return stopFor(api, outcome)
  const advisory = advisoryText(outcome.advice)
  if (advisory !== undefined) api.diagnostic(advisoryDiagnostic(advisory))
  return outcome.value
}

export const interceptedApi = (call: HarnessCall, guard: Guard): ToolExecutionApi => {
  const { api, tool } = call
  if (api.env === undefined) return api
  const { projects, settings } = guard
  const mustAsk = (path: string): boolean =>
    tool.name === "read" && !isUnjudged(settings) && guardsRead(projects, settings.check.repoRoot, path)
  const env = intercepted(api.env, async (action) => report(api, await guarded(call, guard, action)), mustAsk)
  return { ...api, env: tool.name === "codemode" ? withFreeTempDirs(env, api.env) : env }
}

export const executeIntercepted = async (call: HarnessCall, guard: Guard): Executed => {
  try {
    return await call.tool.execute(call.args, interceptedApi(call, guard), call.context)
  } catch (error) {
    if (error instanceof Outdated) return executeIntercepted(call, guard)
    throw error
  }
}
