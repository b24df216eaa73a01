import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../Verdict.js"
import { deadlineIn, Expired, Interrupted } from "../engine/runtime/deadline.js"
import type { Run } from "../engine/runtime/run.js"
import { timedOut } from "./failures.js"
import { enterRoot } from "./root.js"
import type { InTurn } from "./thread.js"

interface InProcessOptions {
  readonly root: string
  readonly timeout: Duration.Duration | undefined
  readonly dryRun: boolean
  readonly inTurn?: InTurn
}

/** Runs some work of the embedded engine in the given root, within the deadline. */
export const runInProcess = <A, E>(
  { root: givenRoot, timeout = Duration.infinity, dryRun, inTurn = Effect.suspend }: InProcessOptions,
  work: (run: Run) => Effect.Effect<A, E>
): Effect.Effect<A, E | Unjudged> =>
  Effect.clockWith((clock) =>
    inTurn((): Effect.Effect<A, E | Unjudged> => {
      const root = enterRoot(givenRoot)
      if (typeof root !== "string") return Effect.fail(root)
      const deadline = deadlineIn(Duration.toMillis(timeout))
      try {
        deadline.check()
        return work({ root, env: process.env, now: () => clock.unsafeCurrentTimeMillis(), deadline, dryRun })
      } catch (error) {
        if (error instanceof Interrupted) return Effect.fail(new Unjudged({ kind: "Signal", reason: error.message }))
        return error instanceof Expired ? Effect.fail(timedOut(timeout)) : Effect.die(error)
      }
    })
  )
