// A worker like the example's. At a stage that a call's id names, it reports to its parent and waits to be let on.
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Effect, Layer, Schedule, Schema } from "effect"
import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as GuardedActivity from "polydeukes-effect/GuardedActivity"
import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"
import { Database, workerOn, Write } from "../../docs/examples/cluster/fleet.js"

const [name, port] = process.argv.slice(2)

process.on("disconnect", () => process.exit())

const pauseAt = (stage: string, id: string) =>
  id.includes(stage) ? Effect.promise(() => (process.send(stage), once(process, "message"))) : Effect.void

const handler = Write.toLayer(({ checkout: repoRoot, content, id, path }) =>
  GuardedActivity.make({
    name: "write",
    repoRoot,
    evidence: Effect.zipRight(pauseAt("before the check", id), Evidence.write({ repoRoot, path, content })),
    execute: Effect.map(pauseAt("before the write", id), () => (writeFileSync(join(repoRoot, path), content), name)),
    success: Schema.String,
    retry: Schedule.spaced("200 millis"),
    timeout: "3 minutes"
  })
)

handler.pipe(
  Layer.provide(workerOn(Number(port))),
  Layer.provide(SqlReplayLog.layer({ chain: name })),
  Layer.provideMerge(Layer.mergeAll(Embedded.layer, Database, NodeContext.layer)),
  Layer.tap(() => Effect.sync(() => process.send("ready"))),
  Layer.launch,
  NodeRuntime.runMain
)
