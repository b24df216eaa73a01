// The embedded judge with the rules under `adapters.effect`, as the SDK has it.
import type { CheckOutcome } from "../../core/outcome.js"
import type { Check } from "../../core/request.js"
import { makeJudge } from "../judge/check.js"
import type { Run } from "../runtime/run.js"
import type { Configs } from "./configs.js"
import { judgeAdapterRules } from "./judge.js"
import { maskOutcome, quoteMaskFor } from "./quotes.js"

export const makeFullJudge = ({ load, projects }: Configs): ((check: Check, run: Run) => CheckOutcome) => {
  const judge = makeJudge(load)
  return (check, run) => {
    const project = projects(run.root, check.standsFor)
    const mask = quoteMaskFor(check, project)
    const amend = judgeAdapterRules(check, run, project)
    return maskOutcome(typeof amend === "function" ? amend(judge(check, { ...run, mask })) : amend, mask)
  }
}
