// What the client and the workers share: the workflow, the way to the cluster, and the route to a checkout.
import { ClusterWorkflowEngine, EntityId, RunnerAddress, Sharding } from "@effect/cluster"
import { NodeClusterSocket } from "@effect/platform-node"
import { PgClient } from "@effect/sql-pg"
import { Workflow, WorkflowEngine } from "@effect/workflow"
import { Config, Effect, Layer, Option, Schema } from "effect"
import * as GuardedActivity from "polydeukes-effect/GuardedActivity"

/** Writes a file in a checkout, and answers with the name of the worker that did. */
export const Write = Workflow.make({
  name: "Write",
  payload: { id: Schema.String, checkout: Schema.String, path: Schema.String, content: Schema.String },
  success: Schema.String,
  error: GuardedActivity.Refusal,
  idempotencyKey: ({ id }) => id
})

export const Database = PgClient.layerConfig({ url: Config.redacted("DATABASE_URL") })

export const workerOn = (port: number) =>
  ClusterWorkflowEngine.layer.pipe(
    Layer.provide(
      NodeClusterSocket.layer({ shardingConfig: { runnerAddress: Option.some(RunnerAddress.make("127.0.0.1", port)) } })
    )
  )

export const Client = ClusterWorkflowEngine.layer.pipe(
  Layer.provideMerge(NodeClusterSocket.layer({ clientOnly: true, shardingConfig: { runnerAddress: Option.none() } }))
)

/**
 * The cluster hashes an execution's id to a shard, and gives each shard to one worker at a time. `Write.execute` would
 * scatter a checkout's calls, so this numbers the id until it falls in the checkout's shard.
 */
export const submit = Effect.fn(function* (payload: typeof Write.payloadSchema.Type) {
  const sharding = yield* Sharding.Sharding
  const engine = yield* WorkflowEngine.WorkflowEngine
  const shardOf = (id: string) => sharding.getShardId(EntityId.make(id), "default").id
  const id = yield* Write.executionId(payload)
  let number = 0
  while (shardOf(`${id}-${number}`) !== shardOf(payload.checkout)) number++
  return yield* engine.execute(Write, { executionId: `${id}-${number}`, payload })
})
