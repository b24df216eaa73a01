// One worker. It judges and writes in the checkouts that are routed to it, and logs to a chain under its own name.
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Effect, Layer, Schedule, Schema } from "effect"
import { writeFile } from "node:fs/promises"
import { resolve } from "node:path"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as GuardedActivity from "polydeukes-effect/GuardedActivity"
import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"
import { Database, workerOn, Write } from "./fleet.js"

const [name, port] = process.argv.slice(2) as [string, string]

const handler = Write.toLayer(({ checkout: repoRoot, content, path }) =>
  GuardedActivity.make({
    name: "write",
    repoRoot,
    evidence: Evidence.write({ repoRoot, path, content }),
    execute: Effect.as(
      Effect.promise(() => writeFile(resolve(repoRoot, path), content)),
      name
    ),
    success: Schema.String,
    // Waits out a short loss of the database, which would otherwise be stored as the call's result.
    retry: Schedule.intersect(Schedule.exponential("1 second"), Schedule.recurs(5))
  })
)

// Ends in good order with the process that started it.
process.on("disconnect", () => process.kill(process.pid))
process.channel?.unref()

handler.pipe(
  Layer.provide(workerOn(Number(port))),
  Layer.provide(SqlReplayLog.layer({ chain: name })),
  Layer.provideMerge(Layer.mergeAll(Embedded.layer, Database, NodeContext.layer)),
  Layer.tap(() => Effect.sync(() => process.send?.("ready"))),
  Layer.launch,
  NodeRuntime.runMain
)
