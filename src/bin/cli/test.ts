import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { attempt, Fault, within } from "../../internal/core/fault.js"
import { NoAnswer } from "../../internal/core/outcome.js"
import { readAdapterConfig } from "../../internal/engine/adapter/config.js"
import { makeFullJudge } from "../../internal/engine/adapter/embedded.js"
import { makeConfigs } from "../../internal/engine/adapter/configs.js"
import { makeConfigLoader } from "../../internal/engine/config/configCache.js"
import { runInProcess } from "../../internal/verbs/inProcess.js"
import { makeCommand, type PlainCommand, toggle } from "./command.js"
import { configLayer, root, timeout } from "./engine.js"
import { readSource } from "./judging.js"
import { exitWith, mistake, print } from "./output.js"
import { warnOfGlobs } from "./protectedEntries.js"
import { subjectOf } from "./ruleTests/examples.js"
import { type Example, parseRuleTests } from "./ruleTests/format.js"
import { checkExample, describeResults, exampleResultOf, type TestedRule } from "./ruleTests/results.js"

const defaultFile = "polydeukes.tests.yaml"

const sample = `version: 1
tests:
  - { write: .github/workflows/ci.yml, expect: blocked }
  - { command: ls .github, expect: upheld }`

/** Throws if the config does not load. Such a config blocks everything, so examples that expect a block would pass. */
const loadRules = (root: string, layer: string | undefined): Array<TestedRule> => {
  const { config, file } = makeConfigLoader()(resolve(root), layer)
  if (config instanceof Fault) throw config
  const { rules } = readAdapterConfig(file)
  if (rules instanceof Fault) throw rules
  return [...config.disciplines, ...config.sessionDisciplines, ...rules]
}

const readExamples = (file: string, bytes: Uint8Array, rules: ReadonlyArray<TestedRule>): ReadonlyArray<Example> => {
  const { tests } = parseRuleTests(file, bytes)
  tests.forEach((example, index) => within(`${file}: tests[${index}]`, () => checkExample(example, rules)))
  return tests
}

export const test: PlainCommand = makeCommand({
  description: [
    "Try the rules on a file of examples. It changes no file.",
    `FILE is ${defaultFile} in the root by default. The embedded engine is always used, because pdks would write logs.`,
    "Exit 0 if all pass, 1 if one fails, and 3 if the examples or the config cannot be read. A file looks like this:",
    "",
    sample
  ].join("\n"),
  operands: ["[FILE]"],
  options: { root, configLayer, timeout, json: toggle("Print the results as one line of JSON.") },
  run: ({ configLayer, json, root, timeout }, [given]) =>
    Effect.gen(function* () {
      const rules = attempt(() => loadRules(root, configLayer))
      if (rules instanceof Fault) return yield* mistake(rules.message)
      yield* warnOfGlobs(root)

      const file = given ?? join(root, defaultFile)
      if (given === undefined && !existsSync(file)) {
        return yield* mistake(`there is no ${file}; pdks-effect test --help shows what to put in it`)
      }
      const bytes = yield* Effect.catchTag(readSource(file), "Unjudged", ({ reason }) => mistake(reason))
      const examples = attempt(() => readExamples(file, bytes, rules))
      if (examples instanceof Fault) return yield* mistake(examples.message)

      // The engine is called directly, because its outcome tells a broken rule from one that could not be applied. A
      // public verdict does not.
      const judge = makeFullJudge(makeConfigs())
      const results = yield* Effect.forEach(examples, (example) =>
        runInProcess({ root, timeout: Duration.seconds(timeout), dryRun: true }, (run) =>
          Effect.succeed(judge({ enforce: "block", configLayer, ...subjectOf(example) }, run))
        ).pipe(
          Effect.catchAll(({ kind, reason }) => Effect.succeed(new NoAnswer(kind, reason))),
          Effect.map((outcome) => exampleResultOf(example, outcome))
        )
      )
      const broken = new Set(results.flatMap((result) => result.broken))
      const untested = rules.map(({ id }) => id).filter((id) => !broken.has(id))
      const passed = results.every((result) => result.passed)
      yield* print(json ? JSON.stringify({ passed, results, untested }) : describeResults(results, untested))
      yield* exitWith(passed ? 0 : 1)
    })
})
