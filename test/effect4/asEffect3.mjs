// Effect 4 under the names and habits that the shared tests use. Only tests see it: the package gets the real thing.
import * as Vitest from "@effect/vitest"
import * as E from "effect"
import * as Ai from "effect/ai"
import * as Rpcs from "effect/rpc"
import * as Sql from "effect/sql"
import * as Testing from "effect/testing"
import * as Workflows from "effect/workflow"
import * as FastCheck from "fast-check"
import * as EffectAdapter from "../../dist/internal/adapters/Effect.js"
import * as Parsing from "../../dist/internal/adapters/Parsing.js"
import * as SchemaAdapter from "../../dist/internal/adapters/Schema.js"
import * as Either from "../../dist/internal/adapters/Either.js"

export * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
export * as NodePath from "@effect/platform-node/NodePath"
export * as NodeServices from "@effect/platform-node/NodeServices"
export * as NodeSocket from "@effect/platform-node/NodeSocket"
export * as NodeSocketServer from "@effect/platform-node/NodeSocketServer"
export * from "@effect/vitest"
export * from "effect"
export { Response } from "effect/ai"
export { Reactivity } from "effect/reactivity"
export * from "effect/rpc"
export * from "effect/sql"
export * from "effect/workflow"
export { Either, FastCheck }

const { dual } = E.Function

/** Lets a value be run, as Effect 3 runs a `Deferred` or a `Ref`. */
const runnable = (value, run) => {
  const prototype = E.Effectable.Prototype({ label: "runnable", evaluate: () => run(value) })
  return Object.defineProperties(value, Object.getOwnPropertyDescriptors(prototype))
}

const toEffect = (next) => (value) => {
  const result = typeof next === "function" && !E.Effect.isEffect(next) ? next(value) : next
  return E.Effect.isEffect(result) ? result : E.Effect.succeed(result)
}

export const Arbitrary = {
  make: (schema) =>
    FastCheck.nat().map(
      (seed) => E.Effect.runSync(E.Arbitrary.sampleEffect(E.Arbitrary.schema(schema), { count: 1, seed }))[0]
    )
}

export const TestClock = {
  ...Testing.TestClock,
  sleeps: () => E.Effect.clockWith((clock) => E.Effect.succeed(clock.stateUnsafe().sleeps))
}

export const it = Object.assign((...args) => Vitest.it(...args), {
  each: (cases) => Vitest.it.each(cases),
  runIf: (condition) => Vitest.it.runIf(condition),
  skipIf: (condition) => Vitest.it.skipIf(condition),
  effect: Vitest.it.effect,
  live: Vitest.it.live,
  scoped: Vitest.it.effect,
  scopedLive: Vitest.it.live
})

export const Effect = {
  ...E.Effect,
  ...EffectAdapter,
  andThen: dual(2, (self, next) => E.Effect.flatMap(self, toEffect(next))),
  cause: (self) => E.Effect.matchCause(self, { onFailure: (cause) => cause, onSuccess: () => E.Cause.empty }),
  either: (self) => E.Effect.match(self, { onFailure: Either.left, onSuccess: Either.right }),
  makeLatch: E.Latch.make,
  makeSemaphore: E.Semaphore.make,
  orElse: E.Effect.catch,
  partition: (...args) => E.Effect.map(E.Effect.partition(...args), ([passed, failed]) => [failed, passed]),
  repeatN: dual(2, (self, times) => E.Effect.repeat(self, { times })),
  tagMetrics: (key, value) => E.Effect.provideService(E.Metric.CurrentMetricAttributes, { [key]: value }),
  withClock: (clock) => E.Effect.provideService(E.Clock.Clock, clock),
  withConfigProvider: (provider) => E.Effect.provideService(E.ConfigProvider.ConfigProvider, provider),
  withFiberRuntime: E.Effect.withFiber,
  withScheduler: (self, scheduler) => E.Effect.provideService(self, E.Scheduler.Scheduler, scheduler),
  tap: dual(2, (self, next) => E.Effect.tap(self, toEffect(next))),
  zipLeft: E.Effect.tap
}

export const Clock = { ...E.Clock, make: E.Clock.Clock.defaultValue }

export const Chunk = { unsafeHead: (items) => items[0] }

export const Logger = {
  ...E.Logger,
  remove: () => E.Logger.layer([]),
  replace: (_, logger) => E.Logger.layer([logger])
}

export const Metric = {
  snapshot: E.Effect.map(E.Metric.snapshot, (metrics) =>
    metrics.map(({ attributes = {}, id, state }) => ({
      metricKey: { name: id, tags: Object.entries(attributes).map(([key, value]) => ({ key, value })) },
      metricState: state
    }))
  )
}

export const Scheduler = { make: (_, shouldYield) => Object.assign(new E.Scheduler.MixedScheduler(), { shouldYield }) }

export const Context = { ...E.Context, GenericTag: E.Context.Service }

export const Deferred = {
  ...E.Deferred,
  make: () => E.Effect.map(E.Deferred.make(), (deferred) => runnable(deferred, E.Deferred.await))
}

export const Fiber = {
  ...E.Fiber,
  interrupt: (fiber) => E.Effect.andThen(E.Fiber.interrupt(fiber), E.Fiber.await(fiber)),
  poll: (fiber) => E.Effect.sync(() => E.Option.fromUndefinedOr(fiber.pollUnsafe()))
}

export const Queue = {
  ...E.Queue,
  unbounded: () =>
    E.Effect.map(E.Queue.unbounded(), (queue) =>
      Object.assign(queue, { offer: (value) => E.Queue.offer(queue, value), take: E.Queue.take(queue) })
    )
}

export const Schema = {
  ...E.Schema,
  ...SchemaAdapter,
  decodeUnknownEither: Parsing.decodeUnknownEither,
  encode: E.Schema.encodeEffect,
  parseJson: E.Schema.fromJsonString
}

const withStruct = ({ parameters, ...options } = {}) => ({
  ...options,
  parameters: parameters && E.Schema.Struct(parameters)
})

export const Tool = {
  ...Ai.Tool,
  make: (name, options) => Ai.Tool.make(name, withStruct(options)),
  providerDefined: ({ args, toolkitName, ...options }) =>
    Ai.Tool.providerDefined({ ...withStruct(options), args: E.Schema.Struct(args), customName: toolkitName })
}

// Effect 3 gives the results of concurrent calls in the order of the calls, and Effect 4 as they finish.
const inCallOrder = (response) => {
  const resultOf = (call) => response.toolResults.filter(({ id }) => id === call.id)
  return Object.create(response, { toolResults: { value: response.toolCalls.flatMap(resultOf) } })
}

export const LanguageModel = {
  ...Ai.LanguageModel,
  generateText: (options) => E.Effect.map(Ai.LanguageModel.generateText(options), inCallOrder)
}

export const Toolkit = Ai.Toolkit

export const RpcSerialization = { ...Rpcs.RpcSerialization, layerMsgPack: Rpcs.RpcSerialization.layerSchemaBinary() }

export const SqlError = {
  SqlError: class extends Sql.SqlError.SqlError {
    constructor(fields) {
      super({ reason: new Sql.SqlError.ConnectionError(fields) })
    }
  }
}

export const Prompt = { ...Ai.Prompt, merge: Ai.Prompt.concat }

const withRunnableHistory = E.Effect.map((chat) => (runnable(chat.history, E.Ref.get), chat))

export const Chat = {
  empty: withRunnableHistory(Ai.Chat.empty),
  fromPrompt: (prompt) => withRunnableHistory(Ai.Chat.fromPrompt(prompt))
}

export const Workflow = {
  ...Workflows.Workflow,
  make: ({ name, ...options }) => Workflows.Workflow.make(name, options)
}
