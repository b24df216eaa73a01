import * as Effect from "effect/Effect"
import type { Unjudged } from "../../Verdict.js"
import { makeJudge } from "../engine/judge/check.js"
import type { Run } from "../engine/runtime/run.js"
import { makeSearch } from "../engine/search/memory.js"
import type { Engine } from "./engine.js"
import { invalidInput, unavailable } from "./failures.js"
import { runInProcess } from "./inProcess.js"
import { toSearchResult, toVerdict } from "./outcomes.js"
import type { CheckRequest, SearchRequest } from "./requests.js"

/** The engine that works in this process. */
export const embeddedEngine = (dryRun: boolean): Engine => {
  const [judge, search] = [makeJudge(), makeSearch()]

  const runIn = <A, E>(
    root: string,
    { executable, timeout }: CheckRequest | SearchRequest,
    work: (run: Run) => Effect.Effect<A, E>
  ): Effect.Effect<A, E | Unjudged> =>
    executable === undefined
      ? runInProcess({ root, timeout, dryRun }, work)
      : Effect.fail(invalidInput(`the embedded engine runs no executable: use NodePdks to run ${executable}`))

  return {
    check: (request) => runIn(request.repoRoot, request, (run) => toVerdict(judge(request, run))),
    search: (request) =>
      Effect.mapError(
        runIn(request.root, request, (run) => toSearchResult(search(request, run))),
        unavailable
      )
  }
}
