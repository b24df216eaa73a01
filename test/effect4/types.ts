// Compiled, strictly, in a project that has the Effect 4 tarball. It is never run.
import { type Context, Effect, type FileSystem, type Layer, type Path, Schema, type Stream } from "effect"
import { LanguageModel, Tool, Toolkit } from "effect/ai"
import type { SqlClient } from "effect/sql/SqlClient"
import {
  Blocked,
  checkCovenant,
  Covenant,
  CovenantInput,
  guard,
  type Memory,
  type Unjudged,
  Upheld,
  Verdict
} from "polydeukes-effect"
import * as EffectAi from "polydeukes-effect/EffectAi"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as GuardedActivity from "polydeukes-effect/GuardedActivity"
import * as ReplayLog from "polydeukes-effect/ReplayLog"
import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"

/** Compiles only for a value of exactly this type, which `any` is not. */
declare const is: <Expected>() => <Actual>(
  value: Actual,
  ...proof: (<T>() => T extends Actual ? 1 : 2) extends <T>() => T extends Expected ? 1 : 2 ? [] : [never]
) => void

type Judge = Covenant.Covenant
type Files = FileSystem.FileSystem | Path.Path

const repoRoot = "."
const input = Schema.decodeUnknownSync(CovenantInput.CovenantInput)({})
const check = checkCovenant({ repoRoot, input, timeout: { seconds: 5 } })
const provided = Effect.provide(check, Embedded.layer)
const caught = Effect.catchTag(check, "Blocked", (no) => Effect.succeed(no.reason))

is<Effect.Effect<Upheld, Blocked | Unjudged, Judge>>()(check)
is<Effect.Effect<Upheld, Blocked | Unjudged>>()(provided)
is<Effect.Effect<string | Upheld, Unjudged, Judge>>()(caught)
is<Layer.Layer<Judge | Memory.Memory>>()(Embedded.layer)
is<Effect.Effect<CovenantInput.CovenantInput, Unjudged, Files>>()(Evidence.shell({ repoRoot, command: "ls" }))
is<Stream.Stream<ReplayLog.Rejudged, ReplayLog.ReplayLogError | Unjudged, Judge>>()(
  ReplayLog.rejudge({ repoRoot, path: "log" })
)
is<Effect.Effect<ReadonlyArray<string>, ReplayLog.ReplayLogError, SqlClient>>()(SqlReplayLog.chains())
is<ReadonlyArray<Verdict.Finding>>()(new Blocked({ reason: "no" }).findings)
is<"Upheld" | "Blocked" | "Unjudged">()(Schema.encodeSync(Verdict.Verdict)(new Upheld({ advisories: "" }))._tag)

export const key: Context.Key<Judge, Covenant.Service> = Covenant.Covenant

// @ts-expect-error A check whose failure was swallowed permits nothing.
guard(Effect.void, Effect.ignore(check))
// @ts-expect-error Nor does one whose failure became a value.
guard(Effect.void, Effect.result(check))

const activity = GuardedActivity.make({
  name: "count",
  repoRoot,
  evidence: Effect.succeed(input),
  success: Schema.Number,
  execute: Effect.succeed(1)
})
is<number>()(null! as Effect.Success<typeof activity>)
is<Blocked | Unjudged>()(null! as Effect.Error<typeof activity>)

const Tools = Toolkit.make(
  Tool.make("bash", { parameters: Schema.Struct({ command: Schema.String }), success: Schema.String }),
  Tool.make("ask", { execution: "client" }),
  EffectAi.MemorySearch
)
const toolkit = EffectAi.guard(Tools, {
  repoRoot,
  tools: { bash: ({ command }, call) => Evidence.shell({ ...call, command }), ask: "allow", memory_search: "allow" }
})
is<Judge | Files | Tool.Handler<"bash"> | Tool.Handler<"memory_search">>()(null! as Effect.Services<typeof toolkit>)

export const turn: Effect.Effect<boolean, unknown, LanguageModel.LanguageModel | Effect.Services<typeof toolkit>> =
  Effect.map(LanguageModel.generateText({ prompt: "Tidy up.", toolkit }), ({ toolResults }) =>
    toolResults.some(({ result }) => result instanceof Blocked && result.findings.length > 0)
  )

// @ts-expect-error Every tool needs a choice.
EffectAi.guard(Tools, { repoRoot, tools: { bash: "allow", ask: "allow" } })
// @ts-expect-error The client runs this tool, so no mapping could stop it.
EffectAi.guard(Tools, { repoRoot, tools: { bash: "allow", memory_search: "allow", ask: () => Effect.succeed(input) } })
