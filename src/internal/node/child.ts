// Not the platform's Command, which detaches its child, kills the whole group and can wait for ever on SIGTERM.
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process"
import type * as Spawner from "../../Spawner.js"
import { Unjudged } from "../../Verdict.js"
import { tooLarge } from "../jsonSafety.js"
import { maxBytes } from "../limits.js"
import { checkProgram } from "./executables.js"
import { enterRoot } from "./root.js"

interface Running extends Spawner.Child {
  readonly process: ChildProcessWithoutNullStreams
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
const watch = (child: ChildProcessWithoutNullStreams, request: Spawner.Request): Running => {
  const done = Deferred.unsafeMake<Spawner.Output, Unjudged>(FiberId.none)
  const fail = (error: Unjudged): void => Deferred.unsafeDone(done, Effect.fail(error))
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
  child.on("error", onError).on("close", (status, signal) => {
    const output = {
      status,
      signal: signal ?? undefined,
      stdout: Buffer.concat(chunks.stdout),
      stderr: Buffer.concat(chunks.stderr)
    }
    Deferred.unsafeDone(done, Effect.succeed(output))
  })
  return {
    process: child,
    output: Effect.suspend(() => {
      child.stdin.end(request.stdin)
      return Deferred.await(done)
    })
  }
}

const closePipes = ({ stdin, stdout, stderr }: ChildProcess): void => {
  for (const pipe of [stdin, stdout, stderr]) pipe?.destroy()
}

const start = (request: Spawner.Request): Effect.Effect<Running, Unjudged> =>
  Effect.async((resume) => {
    const { command, args, cwd, env } = request
    const refusal = checkProgram(command, cwd)
    if (refusal !== undefined) return resume(Effect.fail(refusal))
    const fail = (error: Error): void => resume(Effect.fail(spawnFailure(request, error)))
    try {
      const child = spawn(command, args, { cwd, env: env && { ...process.env, ...env } })
      if (child.pid !== undefined) return resume(Effect.succeed(watch(child, request)))
      // The cause follows as an event. Node would close the pipes, if there are any, only after the slot has passed on.
      child.on("error", fail)
      closePipes(child)
    } catch (error) {
      fail(error as Error)
    }
  })

const stop = ({ process: child }: Running): Effect.Effect<void> =>
  Effect.async((resume) => {
    const wasKilled = child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")
    closePipes(child)
    // On `exit`, since `close` would wait for a descendant that holds a pipe.
    if (wasKilled) child.once("exit", () => resume(Effect.void))
    else resume(Effect.void)
  })

export const spawnChild: Spawner.Service["spawn"] = (request) => Effect.acquireRelease(start(request), stop)
