import * as Effect from "effect/Effect"
import * as History from "../../History.js"
import { makeCommand, number, type PlainCommand, toggle } from "./command.js"
import { configLayer, nearbyRoot, rootOrNearest, store } from "./engine.js"
import { asMistake, mistake, print } from "./output.js"
import { describeRuleCounts, describeStep, listOfSteps } from "./report/steps.js"

const asJsonLines = (values: ReadonlyArray<unknown>) =>
  values.length === 0 ? Effect.void : print(values.map((value) => JSON.stringify(value)).join("\n"))

export const history: PlainCommand = makeCommand({
  description: "List the guarded steps, the newest first, or show one with its findings and its diff.",
  operands: ["[ID]"],
  options: {
    root: nearbyRoot,
    refused: toggle("List only the steps that were refused."),
    rules: toggle("Count how often each rule refused or advised, and name those that never did."),
    limit: number("N", "List no more than this many steps.", { pattern: /^[1-9]\d*$/, words: "a number of steps" }),
    json: toggle("Print one line of JSON for each step or rule."),
    store,
    configLayer
  },
  run: ({ root, refused, rules, limit, json, store, configLayer }, [id]) =>
    Effect.gen(function* () {
      const repoRoot = rootOrNearest(root)
      if ([id, rules, refused].filter(Boolean).length > 1)
        return yield* mistake("give only one of ID, --rules and --refused")
      if (id !== undefined) {
        const step = yield* History.get({ repoRoot, store, id })
        return yield* json ? asJsonLines([step]) : print(describeStep(step))
      }
      if (rules) {
        const counts = yield* History.rules({ repoRoot, store, configLayer })
        return yield* json ? asJsonLines(counts) : print(describeRuleCounts(counts))
      }
      const steps = yield* History.list({ repoRoot, store, refused, limit })
      if (json) return yield* asJsonLines(steps)
      yield* print(steps.length > 0 ? listOfSteps(steps) : `No step has been ${refused ? "refused" : "recorded"} here.`)
    }).pipe(asMistake)
})
