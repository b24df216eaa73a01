import { NodeContext } from "@effect/platform-node"
import { describe, expect, it } from "@effect/vitest"
import { Activity, DurableClock, Workflow, WorkflowEngine } from "@effect/workflow"
import { Effect, Layer, Schedule, Schema } from "effect"
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import * as Embedded from "../src/Embedded.js"
import * as Evidence from "../src/Evidence.js"
import * as GuardedActivity from "../src/GuardedActivity.js"
import { Blocked, Covenant, Unjudged, Upheld } from "../src/index.js"
import { commitAll, vaultProject, write } from "./support/project.js"

class DiskFull extends Schema.TaggedError<DiskFull>()("DiskFull", { free: Schema.Number }) {}

const Job = Workflow.make({
  name: "Job",
  payload: {},
  success: Schema.Unknown,
  error: Schema.Union(GuardedActivity.Refusal, DiskFull),
  idempotencyKey: () => "only"
})

/** The result of a workflow with this body, or its failure. */
const run = (body, judge = Embedded.layer) =>
  Job.execute({}).pipe(
    Effect.merge,
    Effect.provide(
      Job.toLayer(() => body).pipe(
        Layer.provideMerge(WorkflowEngine.layerMemory),
        Layer.provide([judge, NodeContext.layer])
      )
    )
  )

const writing = (repoRoot: string, path: string, options = {}) =>
  GuardedActivity.make({
    name: `write ${path}`,
    repoRoot,
    evidence: Evidence.write({ repoRoot, path, content: "text" }),
    execute: Effect.sync(() => write(repoRoot, { [path]: "text" })),
    ...options
  })

/** A judge that fails in these ways, one after another, and then upholds. */
const failingFirst = (...failures) => {
  const check = () => (failures.length > 0 ? Effect.fail(failures.shift()) : Effect.succeed(upheld))
  return Layer.succeed(Covenant.Covenant, { check })
}
const upheld = new Upheld({ advisories: "" })
const fault = (kind) => new Unjudged({ kind, reason: kind })

it.live("runs what is Upheld, and returns its result", () =>
  Effect.gen(function* () {
    const options = { success: Schema.Date, execute: Effect.succeed(new Date(5)) }
    expect(yield* run(writing(vaultProject(), "a", options))).toEqual(new Date(5))
  })
)

it.live("gives the client Blocked as its class, with its findings", () =>
  Effect.gen(function* () {
    const root = vaultProject()
    const refusal = yield* run(writing(root, "vault/a"))
    expect(refusal).toBeInstanceOf(Blocked)
    expect(refusal.findings).toMatchObject([{ level: "block", path: "vault/a" }])
    expect(existsSync(join(root, "vault"))).toBe(false)
  })
)

it.live("passes on the action's own failure, and the options of the check", () =>
  Effect.gen(function* () {
    const options = { enforce: "advise", error: DiskFull, execute: new DiskFull({ free: 3 }) }
    expect(yield* run(writing(vaultProject(), "vault/a", options))).toEqual(new DiskFull({ free: 3 }))
  })
)

it.live("judges again when the activity starts over", () =>
  Effect.gen(function* () {
    const root = vaultProject()
    let starts = 0
    const execute = Effect.suspend(() => {
      write(root, { "polydeukes.config.yaml": "protectedPaths: [a]\n" })
      return ++starts === 1 ? Effect.interrupt : Effect.void
    })
    expect([yield* run(writing(root, "a", { execute })), starts]).toEqual([expect.any(Blocked), 1])
  })
)

it.live("does not judge or repeat a finished activity when the workflow is replayed", () =>
  Effect.gen(function* () {
    const root = vaultProject()
    let [replays, runs] = [0, 0]
    const body = Effect.gen(function* () {
      replays++
      yield* writing(root, "a", { execute: Effect.sync(() => void runs++) })
      write(root, { "polydeukes.config.yaml": "protectedPaths: [a]\n" })
      yield* DurableClock.sleep({ name: "pause", duration: 5, inMemoryThreshold: 1 })
      return "done"
    })
    expect([yield* run(body), replays > 1, runs]).toEqual(["done", true, 1])
  })
)

it.live("lets the changes to one root take turns", () =>
  Effect.gen(function* () {
    const repoRoot = vaultProject({ list: "" })
    const file = join(repoRoot, "list")
    const seen: Array<string> = []
    const append = (name: string) =>
      GuardedActivity.make({
        name,
        repoRoot,
        evidence: Effect.tap(Evidence.write({ repoRoot, path: "list", content: name }), ({ toolCalls }) => {
          seen.push(toolCalls[0].fileChange.pre)
        }),
        execute: Effect.delay(
          Effect.sync(() => writeFileSync(file, `${readFileSync(file)}x`)),
          5
        )
      })
    yield* run(Effect.forEach(["a", "b", "c"], append, { concurrency: 3 }))
    expect(seen).toEqual(["", "x", "xx"])
  })
)

it.live("runs a Blocked call that a person approves", () =>
  Effect.gen(function* () {
    const root = vaultProject()
    const approve = (_verdict, { tool }) => Effect.succeed(tool === "write vault/yes")
    for (const path of ["vault/yes", "vault/no"]) yield* run(writing(root, path, { approve }))
    expect(readdirSync(join(root, "vault"))).toEqual(["yes"])
  })
)

it.live("undoes a command's forbidden change in a transaction", () =>
  Effect.gen(function* () {
    const repoRoot = commitAll(vaultProject({ "vault/a": "old" }))
    const evidence = Evidence.shell({ repoRoot, command: "make" })
    const refusal = yield* run(writing(repoRoot, "vault/a", { evidence, transaction: true }))
    expect([refusal, readFileSync(join(repoRoot, "vault/a"), "utf8")]).toEqual([expect.any(Blocked), "old"])
  })
)

describe("is Unjudged, and does not act,", () => {
  const stored = Activity.make({ name: "read", success: Schema.Any, execute: Effect.succeed({}) })
  it.live.each([
    ["when the evidence fails", { evidence: Effect.fail(new Error("no disk")) }, "no disk"],
    ["when the evidence dies", { evidence: Effect.die(new Error("a bug")) }, "a bug"],
    ["when the evidence hangs", { evidence: Effect.never, timeout: 5 }, "deadline"],
    ["when the evidence is stored by an activity", { evidence: Effect.map(stored, (input) => input) }, "stale"],
    ["when the evidence is no Effect", { evidence: {} }, "options.evidence"],
    ["without a root", { repoRoot: undefined }, "options.repoRoot"],
    ["for a misspelt option", { configLayr: "more.yaml" }, "did you mean configLayer?"],
    ["for a count in place of a schedule", { retry: 3 }, "Expected a Schedule"]
  ])("%s", ([, options, reason]) =>
    Effect.gen(function* () {
      const root = vaultProject()
      const refusal = yield* run(writing(root, "a", options))
      expect([refusal, refusal.reason]).toEqual([expect.any(Unjudged), expect.stringContaining(reason)])
      expect(existsSync(join(root, "a"))).toBe(false)
    })
  )
})

describe("retry", () => {
  const retry = Schedule.recurs(2)
  const blocked = new Blocked({ reason: "no" })

  it.live.each([
    ["outlasts passing faults", { retry }, [fault("Spawn"), fault("Timeout")], undefined],
    ["ends with its schedule", { retry }, [fault("Spawn"), fault("Spawn"), fault("Signal")], fault("Signal")],
    ["is off by default", {}, [fault("Spawn")], fault("Spawn")],
    ["leaves a lasting fault", { retry }, [fault("InvalidInput")], fault("InvalidInput")],
    ["leaves Blocked", { retry }, [blocked], blocked]
  ])("%s", ([, options, failures, result]) =>
    Effect.gen(function* () {
      const root = vaultProject()
      expect(yield* run(writing(root, "a", options), failingFirst(...failures))).toEqual(result)
      expect(existsSync(join(root, "a"))).toBe(result === undefined)
    })
  )

  it.live("does not repeat an action that has started", () =>
    Effect.gen(function* () {
      let runs = 0
      const execute = Effect.suspend(() => (runs++, fault("Timeout")))
      expect([yield* run(writing(vaultProject(), "a", { retry, execute })), runs]).toEqual([fault("Timeout"), 1])
    })
  )

  it.live("does not repeat a command whose changes could not be judged", () =>
    Effect.gen(function* () {
      const repoRoot = vaultProject()
      let runs = 0
      const execute = Effect.sync(() => write(repoRoot, { a: String(++runs) }))
      const check = ({ input }) =>
        input?.toolCalls[0].fileChange ? Effect.fail(fault("Timeout")) : Effect.succeed(upheld)
      const options = { retry, execute, evidence: Evidence.shell({ repoRoot, command: "make" }), transaction: true }
      const refusal = yield* run(writing(repoRoot, "a", options), Layer.succeed(Covenant.Covenant, { check }))
      expect([refusal.kind, runs]).toEqual(["Timeout", 1])
    })
  )

  it.live("Activity.retry works too", () =>
    Effect.gen(function* () {
      const root = vaultProject()
      yield* run(Activity.retry(writing(root, "a"), { times: 1 }), failingFirst(fault("Spawn")))
      expect(existsSync(join(root, "a"))).toBe(true)
    })
  )
})
