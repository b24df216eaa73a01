// All that this process knows about the projects that it guards.
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type * as Spawner from "../../../Spawner.js"
import { boundedSpawn } from "../../verbs/child.js"
import { enterRoot } from "../../verbs/root.js"
import { makeSlots } from "../../verbs/slots.js"

/** A place among the fibers that want one lock. It is given up when its scope closes. */
export interface QueuePlace {
  /** Waits until those who came earlier have left. */
  readonly turn: Effect.Effect<void>
  /** Waits until someone else has joined behind this place. */
  readonly wanted: Effect.Effect<void>
}

/** Values that are listed for as long as a scope is open. */
interface Registry<A> {
  readonly add: (value: A) => Effect.Effect<void, never, Scope.Scope>
  readonly all: () => ReadonlyArray<A>
}

/** A transaction whose action is running in this process. */
export interface OpenStep {
  readonly id: string
  readonly root: string
  readonly store: string | undefined
  /** A `command` only waits for its child. A tool's `handler`, or a `program` of the user's, may wait for other steps. */
  readonly action: "command" | "handler" | "program"
}

/** Names the one file that a call depends on and changes. A call with no such file gives `undefined`, and runs alone. */
export type SoleFile = () => string | undefined

export interface Writer {
  readonly soleFile: SoleFile
  /** Completes when the call has been judged, and is then removed. */
  verdict: Deferred.Deferred<void> | undefined
  readonly left: Deferred.Deferred<void>
}

export interface WriteQueue {
  /** The calls that hold the write lock or wait for it, in the order in which they came. */
  readonly writers: Array<Writer>
  /** Counts the calls that have left. If it stops rising, the queue is stuck. */
  served: number
}

export interface Service {
  readonly queueFor: (lock: string) => Effect.Effect<QueuePlace, never, Scope.Scope>
  /** The calls that want a root's write lock. */
  readonly writeQueues: Map<string, WriteQueue>
  readonly openSteps: Registry<OpenStep>
  /** The real paths of the replay logs that are being written. */
  readonly openLogs: Registry<string>
  /** Starts git. It bounds the number of children, so that a burst of calls cannot use up the descriptors. */
  readonly spawn: Spawner.Service["spawn"]
  /** The values that `shared` has made. */
  readonly values: Map<() => unknown, unknown>
}

const makeRegistry = <A>(): Registry<A> => {
  const entries = new Set<{ readonly value: A }>()
  return {
    add: (value) =>
      Effect.asVoid(
        Effect.acquireRelease(
          Effect.sync(() => {
            const entry = { value }
            entries.add(entry)
            return entry
          }),
          (entry) => Effect.sync(() => entries.delete(entry))
        )
      ),
    all: () => Array.from(entries, ({ value }) => value)
  }
}

const makeQueues = (): Service["queueFor"] => {
  const newQueue = () => ({ takeTicket: makeSlots(1), members: new Set<Deferred.Deferred<void>>() })
  const queues = new Map<string, ReturnType<typeof newQueue>>()

  const join = (lock: string, wanted: Deferred.Deferred<void>) => {
    const queue = queues.get(lock) ?? newQueue()
    queues.set(lock, queue)
    const last = [...queue.members].at(-1)
    if (last !== undefined) Deferred.unsafeDone(last, Effect.void)
    queue.members.add(wanted)
    const ticket = queue.takeTicket()
    const leave = (): void => {
      queue.members.delete(wanted)
      if (queue.members.size === 0) queues.delete(lock)
      ticket.leave()
    }
    return { turn: ticket.turn, wanted: Deferred.await(wanted), leave }
  }

  return (lock) =>
    Effect.acquireRelease(
      Effect.map(Deferred.make<void>(), (wanted) => join(lock, wanted)),
      ({ leave }) => Effect.sync(leave)
    )
}

export const make = (): Service => ({
  queueFor: makeQueues(),
  writeQueues: new Map(),
  openSteps: makeRegistry(),
  openLogs: makeRegistry(),
  spawn: boundedSpawn(8),
  values: new Map()
})

/** Like Effect's `Clock`, it has a default, so programs need no layer for it and two of them share their locks. */
export class Workspace extends Context.Reference<Workspace>()("polydeukes-effect/Workspace", { defaultValue: make }) {}

/** The ids of this process's open steps on a root. */
export const openStepsOn = (root: string, action: OpenStep["action"]): Effect.Effect<Array<string>> =>
  Effect.map(Workspace, ({ openSteps }) => {
    const steps = openSteps.all().filter((step) => step.action === action)
    const real = steps.length > 0 && enterRoot(root)
    return steps.flatMap((step) => (step.root === real ? step.id : []))
  })

/**
 * Returns the one value that `make` built for this workspace. Use it only for caches, which may affect speed but never
 * results.
 */
export const shared = <A>(make: () => A): Effect.Effect<A> =>
  Effect.map(Workspace, ({ values }) => (values.has(make) ? values : values.set(make, make())).get(make) as A)
