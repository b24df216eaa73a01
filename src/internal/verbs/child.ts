// Not the platform's Command, which detaches its child, kills the whole group and can wait for ever on SIGTERM.
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import * as Scope from "effect/Scope"
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process"
import type * as Spawner from "../../Spawner.js"
import { Unjudged } from "../../Verdict.js"
import { tooLarge, unjudged } from "./failures.js"
import { maxBytes } from "../core/limits.js"
import { endFamily, type Family, newFamily } from "./descendants.js"
import { makeSlots, type Ticket } from "./slots.js"
import { checkProgram } from "../pdks/executables.js"
import { enterRoot } from "./root.js"

interface Running extends Spawner.Child {
  readonly process: ChildProcessWithoutNullStreams
  /** Kills what the child has started, if the request asks for that and the child had not finished. */
  readonly endDescendants: () => Promise<unknown> | undefined
}

// A child may answer without reading all its input, and its status then stands.
const closedByChild = ["EPIPE", "ECONNRESET", "ENOTCONN", "ERR_STREAM_DESTROYED"]

const spawnFailure = ({ command, cwd }: Spawner.Request, error: Error): Unjudged => {
  // Node blames the executable for a missing working directory.
  const root = enterRoot(cwd)
  return typeof root === "string"
    ? new Unjudged({ kind: "Spawn", reason: `cannot run ${command}: ${error.message}` })
    : root
}

/** Must run in the tick of the spawn: output that arrives before its listener is lost. */
const watch = (
  child: ChildProcessWithoutNullStreams,
  request: Spawner.Request,
  family: Family | undefined
): Running => {
  const done = Deferred.unsafeMake<Spawner.Output, Unjudged>(FiberId.none)
  const fail = (error: Unjudged): void => void Deferred.unsafeDone(done, Effect.fail(error))
  const onError = (error: Error): void => fail(spawnFailure(request, error))
  const chunks = { stdout: [] as Array<Buffer>, stderr: [] as Array<Buffer> }
  let size = 0
  for (const pipe of ["stdout", "stderr"] as const) {
    child[pipe].on("error", onError).on("data", (chunk: Buffer) => {
      if ((size += chunk.length) <= maxBytes) chunks[pipe].push(chunk)
      else fail(tooLarge("the output"))
    })
  }
  child.stdin.on("error", (error: NodeJS.ErrnoException) => closedByChild.includes(error.code ?? "") || onError(error))
  let hasFinished = false
  let ending: Promise<unknown> | undefined
  const isUnreaped = (): boolean => child.exitCode === null && child.signalCode === null
  const endDescendants = (): Promise<unknown> | undefined =>
    family && !hasFinished
      ? (ending ??= endFamily(family.mark, isUnreaped() ? child.pid : undefined).catch(onError))
      : ending
  child.on("exit", (_, signal) => {
    if (request.endDescendants === "onExit" || signal !== null) void endDescendants()
  })
  child.on("error", onError).on("close", (status, signal) => {
    hasFinished = true
    const output = {
      status,
      signal: signal ?? undefined,
      stdout: Buffer.concat(chunks.stdout),
      stderr: Buffer.concat(chunks.stderr)
    }
    const finish = (): void => void Deferred.unsafeDone(done, Effect.succeed(output))
    if (ending === undefined) finish()
    else void ending.then(finish)
  })
  return {
    process: child,
    endDescendants,
    output: Effect.suspend(() => {
      child.stdin.end(request.stdin)
      return Deferred.await(done)
    })
  }
}

const closePipes = ({ stdin, stdout, stderr }: ChildProcess): void => {
  for (const pipe of [stdin, stdout, stderr]) pipe?.destroy()
}

const start = (request: Spawner.Request): Running | Effect.Effect<never, Unjudged> => {
  const { command, args, cwd } = request
  const family = request.endDescendants && newFamily()
  const env = family ? { ...request.env, ...family.env } : request.env
  const refusal = checkProgram(command, cwd)
  if (refusal !== undefined) return Effect.fail(unjudged(refusal))
  try {
    const child = spawn(command, args, { cwd, env: env && { ...process.env, ...env } })
    if (child.pid !== undefined) return watch(child, request, family)
    // The spawn failed, and its error arrives as an event. The pipes are closed now, or they would still be open when
    // the next child takes the slot.
    const cause = new Promise<Error>((resolve) => child.on("error", resolve))
    closePipes(child)
    return Effect.flatMap(
      Effect.promise(() => cause),
      (error) => spawnFailure(request, error)
    )
  } catch (error) {
    return Effect.fail(spawnFailure(request, error as Error))
  }
}

const stop = ({ process: child, endDescendants }: Running, then: () => void): Effect.Effect<void> => {
  // Descendants first: once the child is dead, they no longer name it as their parent.
  const ending = endDescendants()
  const rest = Effect.map(ending === undefined ? Effect.void : Effect.promise(() => ending), then)
  const wasKilled = child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")
  closePipes(child)
  if (!wasKilled) return rest
  // On `exit`, since `close` would wait for a descendant that holds a pipe.
  return Effect.async((resume) => void child.once("exit", () => resume(rest)))
}

/** A spawn that lets `count` children live at once. */
export const boundedSpawn = (count: number): Spawner.Service["spawn"] => {
  const takeTicket = makeSlots(count)
  // One finalizer serves the slot and the child: two `acquireRelease`s cost a twentieth of a spawn more.
  return (request) =>
    Effect.flatMap(Scope.Scope, (scope) => {
      let ticket: Ticket | undefined
      let child: Running | undefined
      let isClosed = false
      const leave = (): void => ticket?.leave()
      const release = Effect.suspend(() => {
        isClosed = true
        return child === undefined ? Effect.sync(leave) : stop(child, leave)
      })
      return Scope.addFinalizer(scope, release).pipe(
        Effect.flatMap(() => (isClosed ? Effect.void : (ticket = takeTicket()).turn)),
        Effect.flatMap(() => {
          const started = isClosed ? Effect.interrupt : start(request)
          // The slot is freed when the child ends, not when the scope closes, because one scope may start more children
          // than there are slots.
          if (Effect.isEffect(started)) return Effect.ensuring(started, Effect.sync(leave))
          child = started
          started.process.on("close", leave)
          return Effect.succeed(started)
        })
      )
    })
}
