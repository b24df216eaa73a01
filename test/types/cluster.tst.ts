import type { FileSystem, Path } from "@effect/platform"
import type { SqlClient } from "@effect/sql"
import { Workflow, type WorkflowEngine } from "@effect/workflow"
import { Effect, type Layer, Schema } from "effect"
import { expect, it } from "tstyche"
import * as Evidence from "../../src/Evidence.js"
import * as GuardedActivity from "../../src/GuardedActivity.js"
import type { Blocked, Covenant, Memory, Unjudged } from "../../src/index.js"
import type { ReplayLogError } from "../../src/ReplayLog.js"
import * as SqlReplayLog from "../../src/SqlReplayLog.js"

type A = { readonly a: 1 }
declare const needsA: Effect.Effect<number, "full", A>

const options = { name: "run", repoRoot: ".", evidence: Evidence.shell({ repoRoot: ".", command: "ls" }) }

it("a guarded activity adds the refusals, and needs what its parts need", () => {
  const activity = GuardedActivity.make({
    ...options,
    execute: needsA,
    success: Schema.Number,
    error: Schema.Literal("full")
  })
  type Engine = WorkflowEngine.WorkflowEngine | WorkflowEngine.WorkflowInstance
  type Needs = A | Covenant.Covenant | FileSystem.FileSystem | Path.Path | Engine
  expect(Effect.suspend(() => activity)).type.toBe<Effect.Effect<number, "full" | Blocked | Unjudged, Needs>>()
})

it("a workflow must declare the refusals", () => {
  const job = { name: "Job", payload: {}, idempotencyKey: () => "" }
  const body = () => GuardedActivity.make({ ...options, execute: Effect.void })
  expect(Workflow.make({ ...job, error: GuardedActivity.Refusal }).toLayer).type.toBeCallableWith(body)
  expect(Workflow.make(job).toLayer).type.not.toBeCallableWith(body)
})

it("the SQL log wraps an engine", () => {
  type Engine = Covenant.Covenant | Memory.Memory
  expect(SqlReplayLog.layer({ chain: "a" })).type.toBe<
    Layer.Layer<Engine, ReplayLogError, Engine | SqlClient.SqlClient>
  >()
})
