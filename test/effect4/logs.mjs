// The same program on either line: `node logs.mjs write|open ROOT LOG`. It prints the verdicts and the log's summary.
import * as Platform from "@effect/platform-node"
import { Effect, Layer } from "effect"
import { checkCovenant, memorySearch, verdict } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as Pipeline from "polydeukes-effect/Pipeline"
import * as ReplayLog from "polydeukes-effect/ReplayLog"
import * as NodePdks from "polydeukes-effect/NodePdks"

const [mode, repoRoot, path] = process.argv.slice(2)
const log =
  mode === "write" ? Layer.provide(ReplayLog.layer({ path }), Embedded.layer) : ReplayLog.layerReplay({ path })

const judge = (file) =>
  verdict(
    Effect.flatMap(Evidence.write({ repoRoot, path: file, content: "é\n" }), (input) =>
      checkCovenant({ repoRoot, input })
    )
  )
const session = Effect.all([judge("free"), judge("vault/key"), memorySearch({ root: repoRoot, query: "release" })])

const pipeline = { type: "Pipeline", steps: [{ type: "Step", name: "only" }] }
const run = Pipeline.run({ repoRoot, pipeline, log: `${path}.run`, resume: mode === "open" })

const program = Effect.gen(function* () {
  const outcomes = yield* Effect.provide(session, log)
  yield* Effect.provide(run, [Embedded.layer, NodePdks.layerSpawner])
  return {
    outcomes: outcomes.map(({ _tag, findings, hits }) => ({ _tag, findings, hits })),
    summaries: yield* Effect.forEach([path, `${path}.run`], (each) => ReplayLog.verify({ path: each }))
  }
})
const { layer } = Platform.NodeServices ?? Platform.NodeContext
console.log(JSON.stringify(await Effect.runPromise(Effect.provide(program, layer))))
