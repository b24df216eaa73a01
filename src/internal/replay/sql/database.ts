// This is the only file of the replay log that uses `@effect/sql`.
import { SqlClient } from "@effect/sql/SqlClient"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { ReplayLogError } from "../error.js"

export type SqlRow = ReadonlyArray<unknown>

/** Runs one statement within the deadline. The statement commits by itself. */
export type Query = (
  text: TemplateStringsArray,
  ...parameters: ReadonlyArray<string | number>
) => Effect.Effect<ReadonlyArray<SqlRow>, ReplayLogError>

const unusable = (why: string): ReplayLogError =>
  new ReplayLogError({ kind: "Io", reason: `cannot use the replay log's database: ${why}` })

// An `SqlError` says only that a statement failed. The driver's own message is in its cause.
const driverWords = (error: unknown): string => {
  if (!(error instanceof Error)) return String(error)
  return (error.cause === undefined ? "" : driverWords(error.cause)) || error.message
}

export const queryWithin = (timeout: Duration.Duration): Effect.Effect<Query, never, SqlClient> =>
  Effect.map(SqlClient, (sql): Query => {
    const hint = sql.onDialectOrElse({ sqlite: () => "; an open transaction may be holding it", orElse: () => "" })
    const onTimeout = () => unusable(`no answer within ${Duration.format(timeout)}${hint}`)
    return (text, ...parameters) =>
      Effect.suspend(() => {
        let isAwaited = true
        // A reserved connection is outside any caller's transaction, so no rollback can remove an entry.
        const statement = Effect.flatMap(sql.reserve, (connection) =>
          isAwaited ? connection.executeValues(...sql(text, ...parameters).compile()) : Effect.succeed([])
        ).pipe(
          Effect.scoped,
          Effect.catchAllDefect(Effect.fail),
          Effect.mapError((error) => unusable(driverWords(error))),
          Effect.exit
        )
        // A statement that misses the deadline is left running. Interrupting it would also wait for the database, and
        // would return a busy connection to the pool, where it would delay the next entry.
        return Effect.forkDaemon(statement).pipe(
          Effect.flatMap((fiber) => Effect.interruptible(Fiber.join(fiber))),
          Effect.timeoutFail({ duration: timeout, onTimeout }),
          Effect.ensuring(Effect.sync(() => (isAwaited = false))),
          Effect.flatten
        )
      })
  })
