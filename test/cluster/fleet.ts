import { Effect, Layer, Queue } from "effect"
import { randomUUID } from "node:crypto"
import { isDeepStrictEqual } from "node:util"
import { Client, submit } from "../../docs/examples/cluster/fleet.js"
import { clientOf } from "./database.js"
import { freePort } from "./postgres.js"
import { start } from "./processes.js"

export const quickPolls = { ENTITY_MESSAGE_POLL_INTERVAL: "1 second", REFRESH_ASSIGNMENTS_INTERVAL: "1 second" }

/** Notices a dead worker in seconds. On a busy machine live ones lose their shards too, so no test uses it. */
export const quickFailover = {
  ...quickPolls,
  SHARD_LOCK_EXPIRATION: "15 seconds",
  SHARD_LOCK_REFRESH_INTERVAL: "3 seconds"
}

/** Two workers and a client. It is ready once the checkouts are shared out. `checkoutOf` names one of a worker's. */
export const startFleet = Effect.fnUntraced(function* (url: string, checkouts: Array<string>, settings = {}) {
  const pauses = yield* Queue.unbounded<string>()
  const startWorker = Effect.fnUntraced(function* (name: string) {
    const port = String(yield* Effect.promise(freePort))
    const worker = yield* start("./worker.ts", [name, port], { DATABASE_URL: url, ...settings })
    if ((yield* worker.next) !== "ready") yield* Effect.dieMessage(`${name} did not start`)
    const report = Effect.tap(worker.next, (message) => message !== "ended" && Queue.offer(pauses, name))
    yield* Effect.forkScoped(Effect.repeat(report, { until: (message) => message === "ended" }))
    return worker
  })
  // The client goes first and creates the cluster's tables. Workers that race to do so can fail.
  const client = yield* Layer.build(Layer.provide(Client, clientOf(url)))
  const workers = yield* Effect.all({ one: startWorker("one"), two: startWorker("two") }, { concurrency: 2 })
  const write = (checkout: string, path: string, stage = "") =>
    Effect.provide(submit({ id: `${randomUUID()} ${stage}`, checkout, path, content: "text" }), client)

  // The first worker takes every shard, and hands some over once it learns of the second.
  const probe = Effect.forEach(checkouts, (checkout) => write(checkout, "first"), { concurrency: 8 })
  let [before, served] = [[], yield* probe]
  while (new Set(served).size < 2 || !isDeepStrictEqual(before, served)) [before, served] = [served, yield* probe]
  const checkoutOf = (name: string) => checkouts[served.indexOf(name)]
  // On a busy machine shards move, so a test asks which worker has paused.
  const nextPaused = Queue.take(pauses)
  const stopPausing = Effect.forkScoped(
    Effect.forever(Effect.flatMap(nextPaused, (name) => workers[name].send("go on")))
  )
  return { workers, startWorker, write, checkoutOf, nextPaused, stopPausing }
})
