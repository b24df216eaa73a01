import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as Runtime from "effect/Runtime"
import { layerSpawner } from "../../NodePdks.js"
import { providers } from "./capabilities.js"
import { engine, optionalText, root } from "./engine.js"
import { configLayer } from "./judging.js"
import { exitWith, mistake, print } from "./output.js"

const statuses = { Succeeded: 0, Failed: 1, Blocked: 2, Unjudged: 3, Suspended: 4, Interrupted: 5 }

const parseInputs = Effect.fnUntraced(function* (words: ReadonlyArray<string>) {
  const inputs = new Map<string, string>()
  for (const word of words) {
    const [, key, value = ""] = /^input\.([^=]*)=(.*)$/s.exec(word) ?? []
    if (key === undefined) return yield* mistake(`${word} is not of the form input.key=value`)
    if (inputs.has(key)) return yield* mistake(`input.${key} is given twice`)
    inputs.set(key, value)
  }
  return Object.fromEntries(inputs)
})

/** Stdout holds the report alone, so advisories and the notice of a torn log go to stderr. */
const withWarningsOnStderr = <A, E, R>(self: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.flatMap(Effect.runtime(), (runtime) => {
    const logger = Logger.make(({ message }) => Runtime.runFork(runtime, Console.error(message)))
    return Effect.provide(self, Logger.replace(Logger.defaultLogger, logger))
  })

export const run = Command.make(
  "run",
  {
    file: Args.text({ name: "FILE" }).pipe(Args.withDescription("A pipeline as JSON.")),
    words: Args.text({ name: "input.key=value" }).pipe(Args.withDescription("The inputs."), Args.repeated),
    log: optionalText("log", "LOG", "Keep the replay log in this file."),
    resume: Options.boolean("resume").pipe(Options.withDescription("Continue the run that --log holds.")),
    providers,
    repoRoot: root,
    engine,
    configLayer
  },
  ({ file, words, providers, engine, ...options }) =>
    Effect.gen(function* () {
      if (options.resume && options.log === undefined) return yield* mistake("--resume needs --log")
      const Pipeline = yield* Effect.promise(() => import("../../Pipeline.js"))
      const { report, status } = yield* Pipeline.run({
        ...options,
        pipeline: yield* Pipeline.load(file),
        inputs: yield* parseInputs(words),
        capabilities: providers === undefined ? [] : yield* Pipeline.providers(providers),
        executable: engine.executable
      }).pipe(
        Effect.catchTag("Stopped", ({ result }) => Effect.succeed(result)),
        Effect.provide([engine.layer, layerSpawner]),
        withWarningsOnStderr
      )
      yield* Console.error(`engine: ${engine.name}`)
      // `print` ends the last line.
      yield* print(report.slice(0, -1))
      yield* exitWith(statuses[status])
    }).pipe(Effect.catchTag("InvalidPipeline", "ReplayLogError", ({ reason }) => mistake(reason)))
).pipe(Command.withDescription("Run a guarded pipeline. Exit 1 failed, 4 suspended, 5 interrupted."))
