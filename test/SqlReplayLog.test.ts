// SQLite as WebAssembly, which needs no compiler. `npm run test:cluster` runs the same tests with the real drivers.
import { Reactivity } from "@effect/experimental"
import { SqlClient, SqlError, Statement } from "@effect/sql"
import { expect, it } from "@effect/vitest"
import { Duration, Effect, Layer } from "effect"
import { existsSync } from "node:fs"
import initSqlJs from "sql.js"
import { queryWithin } from "../src/internal/replay/sql/database.js"
import { createTables, insertClaim, renewClaim, selectClaim } from "../src/internal/replay/sql/tables.js"
import * as SqlReplayLog from "../src/SqlReplayLog.js"
import { entriesOf, hurried, intercepting, logOf, openLog, stalled } from "./cluster/log/support.js"
import { sqlLogSuite } from "./cluster/sqlLogSuite.js"
import { project, write } from "./support/project.js"

const { Database } = await initSqlJs()

const makeClient = Effect.gen(function* () {
  const database = yield* Effect.acquireRelease(
    Effect.sync(() => new Database()),
    (database) => Effect.sync(() => database.close())
  )
  const run = (text, parameters) =>
    Effect.try({
      try: () => database.exec(text, parameters)[0] ?? { values: [] },
      catch: (cause) => new SqlError.SqlError({ cause })
    })
  const execute = (text, parameters) =>
    Effect.map(run(text, parameters), ({ columns, values }) =>
      values.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])))
    )
  const executeValues = (text, parameters) => Effect.map(run(text, parameters), ({ values }) => values)

  // There is one connection, which a transaction keeps to itself.
  const turn = yield* Effect.makeSemaphore(1)
  const acquirer = Effect.acquireRelease(turn.take(1), () => turn.release(1)).pipe(
    Effect.as({ execute, executeUnprepared: execute, executeValues })
  )
  return yield* SqlClient.make({ acquirer, compiler: Statement.makeCompilerSqlite(), spanAttributes: [] })
})

const newDatabase = () => Layer.provide(Layer.scoped(SqlClient.SqlClient, makeClient), Reactivity.layer)

sqlLogSuite(newDatabase)

const test = (name: string, body) =>
  it.live(name, () =>
    Effect.flatMap(SqlClient.SqlClient, (sql) => Effect.gen(() => body(sql))).pipe(
      Effect.scoped,
      Effect.provide(newDatabase())
    )
  )

test("a secret is masked with no option set", function* (sql) {
  const secret = "made-up-6Tk2Wd8Jp4"
  const { root, check } = yield* openLog("a")
  write(root, { ".env": `API_KEY=${secret}\n` })
  yield* check("notes", `the key is ${secret}`)
  const stored = JSON.stringify(yield* sql`SELECT line FROM polydeukes_replay_log`)
  expect([stored.includes("the key is"), stored.includes(secret)]).toEqual([true, false])
})

test("a writer that runs on this host keeps its chain, although it is too busy to renew its claim", function* () {
  yield* stalled(openLog("a"))
  expect(yield* Effect.flip(hurried(openLog("a")))).toMatchObject({ kind: "Locked" })
})

test("a claim is renewed only by its owner, and is not taken over once it has been", function* () {
  const query = yield* queryWithin(Duration.infinity)
  const [seen, renewed] = [1, 2].map((time) => ({ owner: "first", renewed: time }))
  const rival = { owner: "second", renewed: 3 }
  yield* createTables(query)
  yield* insertClaim(query, "a", seen, undefined)
  yield* renewClaim(query, "a", renewed)
  yield* renewClaim(query, "a", rival)
  expect([yield* insertClaim(query, "a", rival, seen), yield* selectClaim(query, "a")]).toEqual([false, renewed])
})

test("a chain whose header is of a later release is neither read nor written to", function* (sql) {
  yield* logOf("a", "x")
  yield* sql`UPDATE polydeukes_replay_log SET line = '{"version":99}' WHERE entry = 0`
  for (const use of [entriesOf("a"), openLog("a")]) expect(yield* Effect.flip(use)).toMatchObject({ kind: "Version" })
})

test("an export that fails half way leaves no file", function* (sql) {
  yield* logOf("a", "x")
  const path = `${project()}/run.jsonl`
  const losingPages = intercepting(sql, (statement, text) =>
    text.includes("octet_length") ? Effect.die(new Error("the driver crashed")) : statement
  )
  const { reason } = yield* Effect.flip(losingPages(SqlReplayLog.exportTo({ chain: "a", path })))
  expect([reason, existsSync(path)]).toEqual([expect.stringContaining("the driver crashed"), false])
})

test("a closed writer stores nothing, even if its claim could not be deleted", function* (sql) {
  const keepingClaims = intercepting(sql, (statement, text) =>
    text.startsWith("DELETE") ? Effect.fail(new Error("the connection was lost")) : statement
  )
  const closed = yield* keepingClaims(logOf("a", "x"))
  expect([yield* closed.tagOf("y"), yield* entriesOf("a")]).toEqual(["Unjudged", 1])
})

test("a statement is dropped if it gets its connection only after the deadline", function* (sql) {
  const [free, returned] = [yield* Effect.makeLatch(), yield* Effect.makeLatch()]
  const reserve = Effect.zipRight(
    Effect.acquireRelease(free.await, () => returned.open),
    sql.reserve
  )
  const busy = new Proxy(sql, { get: (target, key) => (key === "reserve" ? reserve : target[key]) })
  const query = yield* Effect.provideService(queryWithin(Duration.millis(1)), SqlClient.SqlClient, busy)
  yield* Effect.flip(query`CREATE TABLE late (a TEXT)`)
  yield* Effect.zipRight(free.open, returned.await)
  expect(yield* sql`SELECT name FROM sqlite_master`).toEqual([])
})
