// Starts two workers, sends them writes to four checkouts, and verifies their logs.
//
//   DATABASE_URL=postgres://user:password@localhost/database npx tsx docs/examples/cluster/main.ts
import { FileSystem } from "@effect/platform"
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Layer } from "effect"
import { ok } from "node:assert"
import { fork } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { type AddressInfo, createServer } from "node:net"
import { basename, join } from "node:path"
import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"
import { Client, Database, submit } from "./fleet.js"

const freePort = Effect.promise(async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address() as AddressInfo
  await once(server.close(), "close")
  return port
})

const startWorker = Effect.fn(function* (name: string) {
  const worker = fork(new URL("./worker.ts", import.meta.url), [name, String(yield* freePort)])
  const exited = once(worker, "exit")
  yield* Effect.addFinalizer(() => Effect.promise(() => (worker.kill(), exited)))
  const [first] = yield* Effect.promise(() => Promise.race([once(worker, "message"), exited]))
  ok(first === "ready", `${name} did not start`)
})

const write = (checkout: string, path: string) =>
  submit({ id: randomUUID(), checkout, path, content: "hello\n" }).pipe(
    Effect.map((worker) => `written by ${worker}`),
    Effect.catchTag("Blocked", ({ findings }) => Effect.succeed(`Blocked by ${findings.map(({ rule }) => rule)}`)),
    Effect.flatMap((outcome) => Console.log(`${basename(checkout)}/${path}: ${outcome}`))
  )

const program = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const folder = yield* fs.makeTempDirectoryScoped()
  const checkouts = ["api", "app", "docs", "site"].map((name) => join(folder, name))
  for (const checkout of checkouts) {
    yield* fs.makeDirectory(checkout)
    yield* fs.writeFileString(join(checkout, "polydeukes.config.yaml"), "protectedPaths: [schema.sql]\n")
  }

  // The client goes first and creates the cluster's tables. Workers that race to do so can fail.
  const client = yield* Layer.build(Client)
  yield* Console.log("starting two workers")
  yield* Effect.forEach(["worker-1", "worker-2"], startWorker, { concurrency: 2 })

  const work = (checkout: string) => Effect.forEach(["a.md", "b.md", "schema.sql"], (path) => write(checkout, path))
  yield* Effect.provide(Effect.forEach(checkouts, work, { concurrency: "unbounded" }), client)

  for (const chain of yield* SqlReplayLog.chains()) {
    const { entries, hash } = yield* SqlReplayLog.verify({ chain })
    yield* Console.log(`${chain}: ${entries} sound entries, ending in ${hash}`)
  }
})

program.pipe(Effect.scoped, Effect.provide(Layer.merge(Database, NodeContext.layer)), NodeRuntime.runMain)
