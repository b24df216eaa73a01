/**
 * Scripts the answers of `pdks` for tests. Only the process is replaced. Validation, the arguments, the meaning of each
 * status and the deadline are all real, and `TestClock` drives the deadline.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { checkChangeSet, verdict } from "polydeukes-effect"
 * import * as TestSpawner from "polydeukes-effect/TestSpawner"
 *
 * export const test = Effect.gen(function* () {
 *   yield* TestSpawner.script(TestSpawner.blocked("not today"))
 *   const outcome = yield* verdict(checkChangeSet({ repoRoot: ".", diff: "" }))
 *   return { outcome, calls: yield* TestSpawner.calls }
 * }).pipe(Effect.provide(TestSpawner.layer))
 * ```
 *
 * @since 0.1.0
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Covenant } from "./Covenant.js"
import { ExecutableResolver } from "./ExecutableResolver.js"
import { toBytes } from "./internal/core/json.js"
import { processEngine } from "./internal/verbs/processEngine.js"
import { servicesOver } from "./internal/verbs/services.js"
import type { Memory } from "./Memory.js"
import { type Output, type Request, Spawner } from "./Spawner.js"
import { type Finding, type Hit, type Kind, Unjudged } from "./Verdict.js"

/**
 * What one child does. Any effect will do: delay one for a slow child, or use `Effect.die` for a crash.
 *
 * @since 0.1.0
 * @category models
 */
export type Reply = Effect.Effect<Output, Unjudged>

/**
 * @since 0.1.0
 * @category models
 */
export interface Service {
  readonly script: (replies: ReadonlyArray<Reply>) => Effect.Effect<void>
  readonly calls: Effect.Effect<ReadonlyArray<Request>>
}

/**
 * @since 0.1.0
 * @category services
 */
export class TestSpawner extends Context.Tag("polydeukes-effect/TestSpawner")<TestSpawner, Service>() {}

/**
 * Queues one reply for each coming call. A call that finds the queue empty is Unjudged or Unavailable.
 *
 * @since 0.1.0
 * @category accessors
 */
export const script = (...replies: ReadonlyArray<Reply>): Effect.Effect<void, never, TestSpawner> =>
  Effect.flatMap(TestSpawner, (spawner) => spawner.script(replies))

/**
 * The spawns so far, oldest first.
 *
 * @since 0.1.0
 * @category accessors
 */
export const calls: Effect.Effect<ReadonlyArray<Request>, never, TestSpawner> = Effect.flatMap(
  TestSpawner,
  (spawner) => spawner.calls
)

/**
 * A child that ends with exactly this status and output.
 *
 * @since 0.1.0
 * @category replies
 */
export const output = (raw: {
  readonly status: number | null
  readonly signal?: string | undefined
  readonly stdout?: string | Uint8Array | undefined
  readonly stderr?: string | Uint8Array | undefined
  readonly findings?: ReadonlyArray<Finding> | undefined
}): Reply => Effect.succeed({ ...raw, stdout: toBytes(raw.stdout ?? ""), stderr: toBytes(raw.stderr ?? "") })

/**
 * @since 0.1.0
 * @category replies
 */
export const upheld = (advisories: string = "", findings?: ReadonlyArray<Finding>): Reply =>
  output({ status: 0, stderr: advisories, findings })

/**
 * A Blocked verdict. If no `findings` are given, they are parsed from the reason, as they are from the output of
 * `pdks`.
 *
 * @since 0.1.0
 * @category replies
 */
export const blocked = (reason: string, findings?: ReadonlyArray<Finding>): Reply =>
  output({ status: 2, stderr: reason, findings })

/**
 * A search's answer: Found, or Empty for no hits.
 *
 * @since 0.1.0
 * @category replies
 */
export const hits = (results: ReadonlyArray<Hit>): Reply => output({ status: 0, stdout: JSON.stringify({ results }) })

/**
 * A failure of the spawner itself: Unjudged for a check, Unavailable for a search.
 *
 * @since 0.1.0
 * @category replies
 */
export const failure = (kind: Kind, reason: string): Reply => Effect.fail(new Unjudged({ kind, reason }))

/**
 * A child that never ends.
 *
 * @since 0.1.0
 * @category replies
 */
export const hang: Reply = Effect.never

/**
 * Provides only the scripted `Spawner`, for use under `Covenant.layer` or `Memory.layer` with a resolver of your
 * choice.
 *
 * @since 0.1.0
 * @category layers
 */
export const layerSpawner: Layer.Layer<Spawner | TestSpawner> = Layer.syncContext(() => {
  const replies: Array<Reply> = []
  const requests: Array<Request> = []
  const spawn = (request: Request) =>
    Effect.sync(() => {
      const count = requests.push(request)
      return { output: replies.shift() ?? failure("Spawn", `TestSpawner has no reply scripted for call ${count}`) }
    })
  return Context.make(Spawner, { spawn }).pipe(
    Context.add(TestSpawner, {
      script: (more) => Effect.sync(() => more.forEach((reply) => replies.push(reply))),
      calls: Effect.sync(() => [...requests])
    })
  )
})

/**
 * Stands in for `NodePdks.layer`. It needs no `pdks` and touches no file.
 *
 * @since 0.1.0
 * @category layers
 */
export const layer: Layer.Layer<Covenant | Memory | Spawner | TestSpawner> = Layer.effectContext(
  processEngine.pipe(
    Effect.map((engine) => servicesOver(engine)),
    Effect.provideService(ExecutableResolver, { resolve: (executable) => Effect.succeed(executable ?? "pdks") })
  )
).pipe(Layer.provideMerge(layerSpawner))
