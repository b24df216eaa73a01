// What the commands that judge have in common.
import * as Options from "@effect/cli/Options"
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import { createReadStream } from "node:fs"
import * as Covenant from "../../Covenant.js"
import { tooLarge } from "../../internal/verbs/failures.js"
import { type Blocked, Unjudged, type Upheld, Verdict } from "../../Verdict.js"
import { openStdin, readUpToLimit } from "../readUpToLimit.js"
import { type Engine, engine, json, optionalText, root } from "./engine.js"
import { exitWith, print, type Stop } from "./output.js"

export interface Judging {
  readonly engine: Engine
  readonly json: boolean
  readonly options: Covenant.Options
}

export const configLayer: Options.Options<string | undefined> = optionalText(
  "config-layer",
  "FILE",
  "A second file of disciplines, relative to the root."
)

export const judging: Options.Options<Judging> = Options.all({
  repoRoot: root,
  engine,
  json,
  enforce: Options.choice("enforce", ["block", "advise"]).pipe(
    Options.withDescription("block, the default, refuses; advise only reports."),
    Options.withDefault("block")
  ),
  configLayer,
  telemetryPath: optionalText("telemetry-path", "FILE", "Where telemetry rows go, relative to the root.")
}).pipe(
  Options.map(({ engine, json, ...options }) => ({
    engine,
    json,
    options: { ...options, executable: engine.executable }
  }))
)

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

/** The outcome and the engine, with a one-line detail beside them and a longer one below. */
export const headline = (outcome: string, { label }: Engine, detail: string): string => {
  const lines = detail.trimEnd()
  return `${outcome} (engine: ${label})${lines === "" ? "" : lines.includes("\n") ? `:\n${lines}` : `: ${lines}`}`
}

const statuses = { Upheld: 0, Blocked: 2, Unjudged: 3 }

export const reportVerdict = (
  { engine, json }: Judging,
  check: Effect.Effect<Upheld, Blocked | Unjudged, Covenant.Covenant>
): Effect.Effect<void, Stop> =>
  Effect.gen(function* () {
    const outcome = yield* Effect.provide(Covenant.verdict(check), engine.layer)
    yield* print(
      json
        ? JSON.stringify({ ...Schema.encodeSync(Verdict)(outcome), engine: engine.name })
        : headline(outcome._tag, engine, outcome._tag === "Upheld" ? outcome.advisories : outcome.reason)
    )
    yield* exitWith(statuses[outcome._tag])
  })
