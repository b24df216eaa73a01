import { NodeContext } from "@effect/platform-node"
import { SqlClient } from "@effect/sql"
import { afterAll, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { once } from "node:events"
import { connect, createServer } from "node:net"
import { clientOf, newDatabase } from "./database.js"
import { startPostgres } from "./postgres.js"
import { entriesOf, openLog, stalled } from "./log/support.js"
import { sqlLogSuite } from "./sqlLogSuite.js"
import { processSuite } from "./processSuite.js"

const server = await startPostgres()
afterAll(server.remove)

sqlLogSuite(() => Layer.unwrapEffect(Effect.map(newDatabase(server), clientOf)))
processSuite(newDatabase(server))

const connectedTo = (url: string) => Layer.build(Layer.merge(clientOf(url), NodeContext.layer))

/** A way to the server whose open connections can go deaf: their statements arrive, and no answer comes back. */
const relay = Effect.acquireRelease(
  Effect.promise(async () => {
    const pairs = []
    const listener = createServer((client) => {
      const upstream = connect(server.port, "127.0.0.1")
      for (const socket of [client, upstream]) socket.on("error", () => client.destroy())
      client.pipe(upstream).pipe(client)
      pairs.push([client, upstream])
    })
    await once(listener.listen(0, "127.0.0.1"), "listening")
    return {
      port: listener.address().port,
      deafen: () => pairs.forEach(([client, upstream]) => upstream.unpipe(client)),
      close: () => (pairs.flat().forEach((socket) => socket.destroy()), listener.close())
    }
  }),
  ({ close }) => Effect.sync(close)
)

it.scopedLive("nothing is permitted while the server is down, and the chain goes on when it is back", () =>
  Effect.gen(function* () {
    const services = yield* connectedTo(yield* newDatabase(server))
    const { tagOf } = yield* Effect.provide(openLog("a"), services)
    expect(yield* tagOf("x")).toBe("Upheld")
    yield* Effect.promise(server.stop)
    const whileDown = yield* Effect.forEach(["x", "y"], tagOf)
    yield* Effect.promise(server.start)
    expect(whileDown).toEqual(["Unjudged", "Unjudged"])
    expect([yield* tagOf("z"), yield* Effect.provide(entriesOf("a"), services)]).toEqual(["Upheld", 2])
  })
)

it.scopedLive("a connection that never answers again is Unjudged, and another takes its place", () =>
  Effect.gen(function* () {
    const [url, { port, deafen }] = [yield* newDatabase(server), yield* relay]
    const services = yield* connectedTo(url.replace(`:${server.port}/`, `:${port}/`))
    // With no renewals, the pool has one connection, and the check is the one to meet it.
    const { check, tagOf } = yield* Effect.provide(stalled(openLog("a", { timeout: "5 seconds" })), services)
    deafen()
    expect(yield* check("x")).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("no answer within") })
    expect([yield* tagOf("y"), yield* Effect.provide(entriesOf("a"), clientOf(url))]).toEqual(["Upheld", 2])
  })
)

it.scopedLive("a role that cannot create tables, or change an entry, can log", () =>
  Effect.gen(function* () {
    const url = yield* newDatabase(server)
    yield* Effect.gen(function* () {
      const sql = yield* SqlClient.SqlClient
      yield* Effect.scoped(openLog("a"))
      yield* sql`REVOKE CREATE ON SCHEMA public FROM PUBLIC`
      yield* sql`CREATE ROLE worker LOGIN PASSWORD 'worker'`
      yield* sql`GRANT SELECT, INSERT ON polydeukes_replay_log TO worker`
      yield* sql`GRANT ALL ON polydeukes_replay_writers TO worker`
    }).pipe(Effect.provide(yield* connectedTo(url)))
    const services = yield* connectedTo(url.replace(/\/\/.*@/, "//worker:worker@"))
    const { tagOf } = yield* Effect.provide(openLog("a"), services)
    expect(yield* tagOf("x")).toBe("Upheld")
  })
)
