import * as Effect from "effect/Effect"
import type { Unjudged } from "../../Verdict.js"
import type { Configs } from "../engine/adapter/configs.js"
import { makeFullJudge } from "../engine/adapter/embedded.js"
import type { Run } from "../engine/runtime/run.js"
import { makeSearch } from "../engine/search/memory.js"
import type { Engine } from "./engine.js"
import { invalidInput, unavailable } from "./failures.js"
import { runInProcess } from "./inProcess.js"
import { toSearchResult, toVerdict } from "./outcomes.js"
import type { CheckRequest, SearchRequest } from "./requests.js"
import { sharingTheThread } from "./thread.js"

/** The engine that works in this process. */
export const embeddedEngine = (dryRun: boolean, configs: Configs): Engine => {
  const [judge, search, inTurn] = [makeFullJudge(configs), makeSearch(), sharingTheThread()]
  const masking = (run: Run): Run => ({
    ...run,
    mask: (text) => configs.projects(run.root).secrets().forRecords().mask(text)
  })

  const runIn = <A, E>(
    root: string,
    { executable, timeout }: CheckRequest | SearchRequest,
    work: (run: Run) => Effect.Effect<A, E>
  ): Effect.Effect<A, E | Unjudged> =>
    executable === undefined
      ? runInProcess({ root, timeout, dryRun, inTurn }, work)
      : Effect.fail(invalidInput(`the embedded engine runs no executable: use NodePdks to run ${executable}`))

  return {
    check: (request) => runIn(request.repoRoot, request, (run) => toVerdict(judge(request, run))),
    search: (request) =>
      Effect.mapError(
        runIn(request.root, request, (run) => toSearchResult(search(request, masking(run)))),
        unavailable
      )
  }
}
