// pdks ignores the rules under `adapters.effect` and masks no secrets. This file does both around each pdks process.
import * as Effect from "effect/Effect"
import type * as AdapterJudge from "../engine/adapter/judge.js"
import { makeProjects } from "../engine/adapter/projects.js"
import { maskOutcome, quoteMaskFor } from "../engine/adapter/quotes.js"
import { runInProcess } from "./inProcess.js"
import type { AroundPdks } from "./processEngine.js"

export const makeBesidePdks = (): AroundPdks => {
  let judge: typeof AdapterJudge
  // This module loads the parsers for configs and commands. A config without `adapters.effect` never needs them.
  const loadJudge = Effect.promise(async () => (judge ??= await import("../engine/adapter/judge.js")))
  const projects = makeProjects((file) => judge.readAdapterConfig(file))

  return (request, ask) => {
    const { repoRoot: root, standsFor, timeout } = request
    const project = projects(root, standsFor)
    const amended = Effect.flatMap(loadJudge, () =>
      runInProcess({ root, timeout, dryRun: false }, (run) => {
        const amend = judge.judgeAdapterRules(request, run, project)
        return typeof amend === "function" ? Effect.map(ask, amend) : Effect.succeed(amend)
      })
    )
    return Effect.map(project.mayHaveRules ? amended : ask, (outcome) =>
      maskOutcome(outcome, quoteMaskFor(request, project))
    )
  }
}
