// SQLite as WebAssembly, which needs no compiler. `npm run test:cluster` runs the same tests with the real drivers.
import { Reactivity } from "@effect/experimental"
import { SqlClient, SqlError, Statement } from "@effect/sql"
import { Effect, Layer } from "effect"
import initSqlJs from "sql.js"
import { sqlLogSuite } from "./cluster/sqlLogSuite.js"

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

sqlLogSuite(() => Layer.provide(Layer.scoped(SqlClient.SqlClient, makeClient), Reactivity.layer))
