import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../Verdict.js"
import { makeJudge } from "../engine/judge/check.js"
import { deadlineIn, Expired, Interrupted, noDeadline } from "../engine/runtime/deadline.js"
import type { Run } from "../engine/runtime/run.js"
import { makeSearch } from "../engine/search/memory.js"
import type { Engine } from "./engine.js"
import { invalidInput, timedOut, unavailable } from "./failures.js"
import { toSearchResult, toVerdict } from "./outcomes.js"
import type { CheckRequest, SearchRequest } from "./requests.js"
import { enterRoot } from "./root.js"
import { sharingTheThread } from "./thread.js"

/** The engine that works in this process. */
export const embeddedEngine = (dryRun: boolean): Engine => {
  const [judge, search] = [makeJudge(), makeSearch()]

  const runIn = <A, E>(
    givenRoot: string,
    { executable, timeout = Duration.infinity }: CheckRequest | SearchRequest,
    work: (run: Run) => Effect.Effect<A, E>
  ): Effect.Effect<A, E | Unjudged> => {
    if (executable !== undefined) {
      return Effect.fail(invalidInput(`the embedded engine runs no executable: use NodePdks to run ${executable}`))
    }
    return Effect.clockWith((clock) =>
      sharingTheThread((): Effect.Effect<A, E | Unjudged> => {
        const root = enterRoot(givenRoot)
        if (typeof root !== "string") return Effect.fail(root)
        const deadline = Duration.isFinite(timeout) ? deadlineIn(Duration.toMillis(timeout)) : noDeadline
        try {
          deadline.check()
          return work({ root, env: process.env, now: () => clock.unsafeCurrentTimeMillis(), deadline, dryRun })
        } catch (error) {
          if (error instanceof Interrupted) return Effect.fail(new Unjudged({ kind: "Signal", reason: error.message }))
          return error instanceof Expired ? Effect.fail(timedOut(timeout)) : Effect.die(error)
        }
      })
    )
  }

  return {
    check: (request) => runIn(request.repoRoot, request, (run) => toVerdict(judge(request, run))),
    search: (request) =>
      Effect.mapError(
        runIn(request.root, request, (run) => toSearchResult(search(request, run))),
        unavailable
      )
  }
}
