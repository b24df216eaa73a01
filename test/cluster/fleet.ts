import { Effect, Layer, Schedule } from "effect"
import { randomUUID } from "node:crypto"
import { Client, submit } from "../../docs/examples/cluster/fleet.js"
import { clientOf } from "./database.js"
import { freePort } from "./postgres.js"
import { start } from "./processes.js"

/** Cluster settings that notice a dead worker in seconds. */
export const quickFailover = {
  SHARD_LOCK_EXPIRATION: "10 seconds",
  SHARD_LOCK_REFRESH_INTERVAL: "3 seconds",
  ENTITY_MESSAGE_POLL_INTERVAL: "1 second",
  REFRESH_ASSIGNMENTS_INTERVAL: "1 second"
}

/** Two workers and a client. It is ready once each worker has served one of the checkouts, which `checkoutOf` names. */
export const startFleet = Effect.fnUntraced(function* (url: string, checkouts: Array<string>, settings = {}) {
  const startWorker = Effect.fnUntraced(function* (name: string) {
    const port = String(yield* Effect.promise(freePort))
    const worker = yield* start("./worker.ts", [name, port], { DATABASE_URL: url, ...settings })
    if ((yield* worker.next) !== "ready") yield* Effect.dieMessage(`${name} did not start`)
    return worker
  })
  const workers = yield* Effect.all({ one: startWorker("one"), two: startWorker("two") }, { concurrency: 2 })
  const client = yield* Layer.build(Layer.provide(Client, clientOf(url)))
  const write = (checkout: string, path: string, stage = "") =>
    Effect.provide(submit({ id: `${randomUUID()} ${stage}`, checkout, path, content: "text" }), client)

  const served = yield* Effect.forEach(checkouts, (checkout) => write(checkout, "first"), { concurrency: 8 }).pipe(
    Effect.repeat({ until: (names) => new Set(names).size === 2, schedule: Schedule.passthrough(Schedule.spaced(500)) })
  )
  const checkoutOf = (name: string) => checkouts[served.indexOf(name)]
  return { workers, startWorker, write, checkoutOf }
})
