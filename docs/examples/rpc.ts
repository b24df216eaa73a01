// One process guards its writes with the verdicts of another, and stops writing when that one is gone.
import { FileSystem } from "@effect/platform"
import { NodeContext, NodeRuntime, NodeSocket } from "@effect/platform-node"
import { RpcClient, RpcSerialization } from "@effect/rpc"
import { Console, Effect, Layer } from "effect"
import { deepStrictEqual, ok } from "node:assert"
import { fork } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { Blocked, guard, Unjudged } from "polydeukes-effect"
import { Judge } from "./rpc/protocol.js"

const startWorker = Effect.fn(function* (repoRoot: string, socket: string) {
  const worker = fork(new URL("./rpc/worker.ts", import.meta.url), [repoRoot, socket])
  const exited = once(worker, "exit")
  const kill = Effect.promise(() => (worker.kill("SIGKILL"), exited))
  yield* Effect.addFinalizer(() => kill)
  const [first] = yield* Effect.promise(() => Promise.race([once(worker, "message"), exited]))
  ok(first === "listening", "the worker did not start")
  return { kill }
})

const program = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const repoRoot = yield* fs.makeTempDirectoryScoped()
  const socket = join(repoRoot, "judge.sock")
  yield* fs.writeFileString(join(repoRoot, "polydeukes.config.yaml"), "protectedPaths: [schema.sql]\n")

  const worker = yield* startWorker(repoRoot, socket)
  const protocol = yield* RpcClient.layerProtocolSocket().pipe(
    Layer.provide([NodeSocket.layerNet({ path: socket }), RpcSerialization.layerMsgPack]),
    Layer.build
  )
  const client = yield* Effect.provide(RpcClient.make(Judge), protocol)

  // The worker's deadline cannot cover the way there and back.
  const check = (path: string, content: string) =>
    client.CheckWrite({ path, content }).pipe(
      Effect.catchTag("RpcClientError", ({ message }) => new Unjudged({ kind: "Spawn", reason: message })),
      Effect.timeoutFail({
        duration: "15 seconds",
        onTimeout: () => new Unjudged({ kind: "Timeout", reason: "the worker did not answer" })
      })
    )

  const write = (path: string, content: string) =>
    fs.writeFileString(join(repoRoot, path), content).pipe(
      guard(check(path, content)),
      Effect.tap(() => Console.log(`${path}: written`)),
      Effect.tapError(({ _tag, message }) => Console.log(`${path}: ${_tag}: ${message.trim()}`))
    )

  yield* write("notes.md", "hello")
  ok((yield* Effect.flip(write("schema.sql", "drop table users;"))) instanceof Blocked)

  yield* Console.log("killing the worker")
  yield* worker.kill
  ok((yield* Effect.flip(write("later.md", "hello"))) instanceof Unjudged)

  const written = yield* Effect.filter(["notes.md", "schema.sql", "later.md"], (name) =>
    fs.exists(join(repoRoot, name))
  )
  deepStrictEqual(written, ["notes.md"])
})

program.pipe(Effect.scoped, Effect.provide(NodeContext.layer), NodeRuntime.runMain)
