import { NodeSocket, NodeSocketServer } from "@effect/platform-node"
import { Rpc, RpcClient, RpcGroup, RpcSerialization, RpcServer } from "@effect/rpc"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { once } from "node:events"
import { createServer } from "node:net"
import { join } from "node:path"
import { CovenantInput } from "../src/CovenantInput.js"
import * as Embedded from "../src/Embedded.js"
import {
  Blocked,
  checkCovenant,
  Empty,
  Found,
  guard,
  memorySearch,
  Unavailable,
  Unjudged,
  Upheld
} from "../src/index.js"
import { toEffectSchema } from "../src/SchemaBridge.js"
import { project } from "./support/project.js"

const union = (...schemas) => Schema.Union(...schemas.map(toEffectSchema))

const Group = RpcGroup.make(
  Rpc.make("check", {
    payload: { repoRoot: Schema.String, input: toEffectSchema(CovenantInput) },
    success: toEffectSchema(Upheld),
    error: union(Blocked, Unjudged)
  }),
  Rpc.make("search", {
    payload: { root: Schema.String, query: Schema.String },
    success: union(Found, Empty),
    error: toEffectSchema(Unavailable)
  })
)

const connect = (path, serialization = RpcSerialization.layerMsgPack) =>
  RpcClient.layerProtocolSocket().pipe(
    Layer.provide([NodeSocket.layerNet({ path }), serialization]),
    Layer.build,
    Effect.flatMap((protocol) => Effect.provide(RpcClient.make(Group), protocol))
  )

const served = Effect.fn(function* (serialization, handlers = { check: checkCovenant, search: memorySearch }) {
  const path = join(project(), "s")
  yield* RpcServer.layer(Group).pipe(
    Layer.provide([Group.toLayer(handlers), RpcServer.layerProtocolSocketServer]),
    Layer.provide([NodeSocketServer.layer({ path }), serialization, Embedded.layer]),
    Layer.build
  )
  return yield* connect(path, serialization)
})

const root = project({
  "polydeukes.config.yaml": { protectedPaths: ["café"], memory: { include: ["*.md"] } },
  "ops.md": "# Ops\n\n## Release\n\nTag it.\n"
})

const creating = (path) => ({
  toolCalls: [{ name: "write", fileChange: { kind: "create", path, post: "" } }],
  subagentSpawns: [],
  userMessages: [],
  tools: { mutating: ["write"], shell: [], commandArgs: [] }
})

const outcomes = [
  [Upheld, "check", { repoRoot: root, input: creating("free") }],
  [Blocked, "check", { repoRoot: root, input: creating("café/menu") }],
  [Unjudged, "check", { repoRoot: join(root, "gone"), input: creating("free") }],
  [Found, "search", { root, query: "release" }],
  [Empty, "search", { root, query: "zebra" }],
  [Unavailable, "search", { root: join(root, "gone"), query: "release" }]
]

describe.each(["layerMsgPack", "layerNdjson"])("over a socket with %s", (serialization) => {
  for (const [Class, name, payload] of outcomes) {
    it.scopedLive(`${Class.name} arrives as its own class, in its own channel`, () =>
      Effect.gen(function* () {
        const client = yield* served(RpcSerialization[serialization])
        const verb = name === "check" ? checkCovenant : memorySearch
        const local = yield* Effect.either(Effect.provide(verb(payload), Embedded.layer))
        const remote = yield* Effect.either(client[name](payload))
        const [sent, received] = [local, remote].map(({ left, right }) => left ?? right)
        expect(remote._tag).toBe(local._tag)
        expect(received).toBeInstanceOf(Class)
        expect({ ...received }).toEqual({ ...sent })
        expect(received.message).toBe(sent.reason)
      })
    )
  }
})

it.scopedLive("MessagePack keeps text that spans many packets, and a hit's further fields", () =>
  Effect.gen(function* () {
    const reason = "한é😀".repeat(100_000)
    const { hits } = yield* Effect.provide(memorySearch({ root, query: "release" }), Embedded.layer)
    const client = yield* served(RpcSerialization.layerMsgPack, {
      check: ({ input }) => new Blocked({ reason: input.toolCalls[0].fileChange.path }),
      search: () => Effect.succeed(new Found({ hits: [{ ...hits[0], score: 2 }] }))
    })
    const { message } = yield* Effect.flip(client.check({ repoRoot: root, input: creating(reason) }))
    expect(message === reason).toBe(true)
    expect((yield* client.search({ root, query: "" })).hits[0].score).toBe(2)
  })
)

describe("the guarded action does not run", () => {
  const attempt = (client) => {
    const ran = []
    const check = client.check({ repoRoot: root, input: creating("free") })
    const action = Effect.sync(() => ran.push("action"))
    return Effect.map(Effect.exit(guard(action, Effect.timeout(check, "1 second"))), ({ _tag }) => [_tag, ...ran])
  }

  const answering = (value) => (socket) => (request) => {
    const exit = { _tag: "Success", value }
    socket.write(`${JSON.stringify({ _tag: "Exit", requestId: JSON.parse(request).id, exit })}\n`)
  }
  const withPeer = Effect.fn(function* (peer) {
    const path = join(project(), "s")
    const server = createServer((socket) => socket.on("error", () => {}).once("data", peer(socket)))
    yield* Effect.acquireRelease(
      Effect.promise(() => once(server.listen(path), "listening")),
      () => Effect.sync(() => server.close())
    )
    return yield* connect(path, RpcSerialization.layerNdjson)
  })

  const faults = {
    "nothing listens": Effect.suspend(() => connect(join(project(), "s"))),
    "the worker hangs up": withPeer((socket) => () => socket.destroy()),
    "the worker never answers": withPeer(() => () => {}),
    "the answer is garbage": withPeer((socket) => () => socket.write("ok\n")),
    "a refusal is sent as a success": withPeer(answering({ _tag: "Blocked", reason: "no" })),
    "the handler dies": served(RpcSerialization.layerMsgPack, { check: () => Effect.die("boom"), search: memorySearch })
  }
  for (const [name, client] of Object.entries(faults)) {
    it.scopedLive(`when ${name}`, () =>
      Effect.map(Effect.flatMap(client, attempt), (outcome) => expect(outcome).toEqual(["Failure"]))
    )
  }

  it.scopedLive("unless the same kind of peer answers Upheld", () =>
    Effect.gen(function* () {
      const client = yield* withPeer(answering({ _tag: "Upheld", advisories: "" }))
      expect(yield* guard(Effect.succeed("ran"), client.check({ repoRoot: root, input: creating("free") }))).toBe("ran")
    })
  )
})
