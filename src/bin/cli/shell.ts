// Runs a command with /bin/sh, on the caller's own input and output.
import * as Effect from "effect/Effect"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { realpathSync } from "node:fs"
import { endFamily, newFamily } from "../../internal/verbs/descendants.js"
import { transactionEnv } from "../../internal/workspace/service/enclosing.js"
import { startMasking } from "../../internal/workspace/steps/secrets.js"
import { otherRootsOf } from "../../internal/workspace/steps/worktrees.js"
import { Unjudged } from "../../Verdict.js"
import { openOutput } from "./maskedOutput.js"

const isRunning = (child: ChildProcess): boolean =>
  child.pid !== undefined && child.exitCode === null && child.signalCode === null

const cannotStart = (error: unknown): Unjudged =>
  new Unjudged({ kind: "Spawn", reason: `cannot start /bin/sh: ${(error as Error).message}` })

/** Tells whether the command succeeded. An interruption ends it, with all that it has started. */
export const runShell = (command: string, cwd: string): Effect.Effect<boolean, Unjudged> =>
  Effect.gen(function* () {
    const { mark, env: marking } = newFamily()
    const env = { ...process.env, ...(yield* transactionEnv), ...marking }
    const root = realpathSync.native(cwd)
    const roots = [cwd, ...otherRootsOf(root, [{ text: command, cwd: root }])]
    const masking = process.stdout.isTTY && process.stderr.isTTY ? undefined : yield* startMasking(...roots)
    const start = () => {
      const output = openOutput(masking)
      const child = spawn("/bin/sh", ["-c", "--", command], { cwd, env, stdio: [0, ...output.descriptors] })
      output.onStart()
      return { child, output, exited: once(child, "exit") }
    }
    return yield* Effect.acquireUseRelease(
      Effect.try({ try: start, catch: cannotStart }),
      ({ exited }) => Effect.tryPromise({ try: async () => (await exited)[0] === 0, catch: cannotStart }),
      ({ child, output }) =>
        Effect.promise(async () => {
          if (isRunning(child)) await endFamily(mark, child.pid)
          await output.finish()
        })
    )
  })
