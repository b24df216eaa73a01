// The options and the reporting that `check` and `diff` share.
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import { createReadStream } from "node:fs"
import * as Covenant from "../../Covenant.js"
import { tooLarge } from "../../internal/verbs/failures.js"
import { Unjudged, Verdict } from "../../Verdict.js"
import { openStdin, readUpToLimit } from "../readUpToLimit.js"
import { choice, text, type ValuesOf } from "./command.js"
import { chooseEngine, configLayer, type ChosenEngine, engineOptions, json, root } from "./engine.js"
import { exitWith, inline, mistake, print, type Stop } from "./output.js"
import { warnOfGlobs } from "./protectedEntries.js"
import { asGithub, asSarif, type ReportedVerdict } from "./report/annotations.js"
import { describeVerdict, headline } from "./report/text.js"
import { killable } from "./signals.js"

/** The options of every command that makes a check. */
export const checkOptions = {
  root,
  ...engineOptions,
  enforce: choice(
    ["block", "advise"],
    "With block, the default, a broken rule refuses. With advise, it is only reported."
  ),
  configLayer,
  telemetryPath: text("FILE", "Where telemetry rows go, relative to the root.")
}

export const reportOptions = {
  format: choice(
    ["text", "json", "github", "sarif"],
    "The output format. github prints workflow annotations, and sarif prints SARIF 2.1.0."
  ),
  json
}

export const covenantOptions = (
  given: Omit<ValuesOf<typeof checkOptions>, "timeout">,
  { executable }: ChosenEngine
): Covenant.Options => {
  const { root: repoRoot, enforce, configLayer, telemetryPath } = given
  return { repoRoot, enforce, configLayer, telemetryPath, executable }
}

/** Reads a file, or stdin for `-`. */
export const readSource = (source: string): Effect.Effect<Uint8Array, Unjudged> =>
  Effect.tryPromise({
    try: () => readUpToLimit(source === "-" ? openStdin() : createReadStream(source)),
    catch: (error) =>
      new Unjudged({ kind: "InvalidInput", reason: `cannot read ${source}: ${(error as Error).message}` })
  }).pipe(
    Effect.filterOrFail(
      (bytes) => bytes !== undefined,
      () => tooLarge(source === "-" ? "stdin" : source)
    )
  )

const asText = (judged: ReadonlyArray<ReportedVerdict>, engine: ChosenEngine): string =>
  judged
    .map(({ verdict, commit, notes = [] }) => {
      const heading = commit === undefined ? "" : `commit ${commit.id.slice(0, 12)} ${inline(commit.subject)}\n`
      return [heading + describeVerdict(verdict, engine), ...notes].join("\n\n")
    })
    .join("\n\n")

const asJson = ({ verdict, commit, notes }: ReportedVerdict, engine: ChosenEngine): string =>
  JSON.stringify({
    ...Schema.encodeSync(Verdict)(verdict),
    engine: engine.name,
    commit: commit?.id,
    ...(notes?.length && { notes })
  })

const statuses = { Upheld: 0, Blocked: 2, Unjudged: 3 }

/**
 * Judges with the chosen engine, prints in the chosen format, and exits with the status of the most serious verdict.
 */
export const judgeAndReport = (
  given: ValuesOf<typeof checkOptions & typeof reportOptions>,
  judge: (options: Covenant.Options) => Effect.Effect<ReadonlyArray<ReportedVerdict>, never, Covenant.Covenant>
): Effect.Effect<void, Stop> =>
  Effect.gen(function* () {
    const { root, json, format = json ? "json" : "text" } = given
    if (json && format !== "json") return yield* mistake("give only one of --json and --format")
    const engine = chooseEngine(given)
    yield* warnOfGlobs(root)
    const judged = yield* judge(covenantOptions(given, engine)).pipe(
      // By the time of a check, git has ended and its scratch folder is gone, so the process may be killed at once.
      // That does not hold under pdks, whose process would be left running.
      Effect.updateService(Covenant.Covenant, (covenant) =>
        engine.name === "embedded" ? { check: (request) => killable(covenant.check(request)) } : covenant
      ),
      Effect.provide(engine.layer)
    )
    const tags = judged.map(({ verdict }) => verdict._tag)
    const gravest = (["Unjudged", "Blocked"] as const).find((tag) => tags.includes(tag)) ?? "Upheld"
    const formats = {
      text: () => asText(judged, engine),
      json: () => judged.map((each) => asJson(each, engine)).join("\n"),
      github: () => [...asGithub(judged, root), headline(gravest, engine, "")].join("\n"),
      sarif: () => asSarif(judged, root)
    }
    yield* print(formats[format]())
    yield* exitWith(statuses[gravest])
  })
