import * as Effect from "effect/Effect"
import { layerSpawner } from "../../NodePdks.js"
import * as Pipeline from "../../Pipeline.js"
import { providers } from "./capabilities.js"
import { type Command, makeCommand, text, texts, toggle } from "./command.js"
import { chooseEngine, configLayer, engineOptions, root } from "./engine.js"
import { exitWith, inline, mistake, print, printAside, warn } from "./output.js"
import { warnOfGlobs } from "./protectedEntries.js"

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

const makeProgressPrinter = (): ((progress: Pipeline.Progress) => Effect.Effect<void>) => {
  let startedAt: number | undefined
  return ({ step, name, status }) => {
    const took = startedAt === undefined ? "" : ` in ${((performance.now() - startedAt) / 1000).toFixed(1)} s`
    startedAt = status === "Started" ? performance.now() : undefined
    return printAside(`[${step}] ${inline(name)}: ${status}${took}`)
  }
}

export const run: Command = makeCommand({
  description:
    "Run a guarded pipeline from its JSON file.\nThe exit status is 1 if a step failed, 4 if the run was suspended and 5 if it was interrupted.",
  operands: ["<FILE>", "[input.key=value...]"],
  options: {
    log: text("LOG", "Keep the replay log in this file."),
    resume: toggle("Continue the run that --log holds."),
    retryFailed: toggle("With --resume, run a failed step again if it is safeToRepeat."),
    transaction: toggle("On by default. With --transaction=false, a command is judged only by its text.", true),
    redact: texts("GLOB", "Keep the text of these files out of the log."),
    providers,
    root,
    ...engineOptions,
    configLayer
  },
  run: (given, [file, ...words]) =>
    Effect.gen(function* () {
      const { root: repoRoot, log, resume, retryFailed, transaction, redact, providers, configLayer } = given
      const engine = chooseEngine(given)
      if (resume && log === undefined) return yield* mistake("--resume needs --log")
      if (retryFailed && !resume) return yield* mistake("--retry-failed needs --resume")
      yield* warnOfGlobs(repoRoot)
      const { report, status } = yield* Pipeline.run({
        repoRoot,
        log,
        resume,
        retryFailed,
        transaction,
        redact,
        onProgress: process.stderr.isTTY ? makeProgressPrinter() : undefined,
        configLayer,
        pipeline: yield* Pipeline.load(file!),
        inputs: yield* parseInputs(words),
        capabilities: providers === undefined ? [] : yield* Pipeline.providers(providers),
        executable: engine.executable
      }).pipe(
        Effect.catchTag("Stopped", ({ result }) => Effect.succeed(result)),
        Effect.provide([engine.layer, layerSpawner])
      )
      yield* warn(`engine: ${engine.name}`)
      // The report's final line feed is dropped, because `print` adds one.
      yield* print(report.slice(0, -1))
      yield* exitWith(statuses[status])
    }).pipe(Effect.catchTag("InvalidPipeline", "ReplayLogError", ({ reason }) => mistake(reason)))
})
