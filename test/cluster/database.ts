import { PgClient } from "@effect/sql-pg"
import { Effect, Layer, Redacted } from "effect"

/** The client for a PostgreSQL URL or an SQLite file. The SQLite driver is loaded only when it is needed. */
export const clientOf = (address: string) =>
  address.startsWith("postgres:")
    ? PgClient.layer({ url: Redacted.make(address), connectTimeout: "60 seconds" })
    : Layer.unwrapEffect(
        Effect.promise(async () => (await import("@effect/sql-sqlite-node")).SqliteClient.layer({ filename: address }))
      )

let databases = 0

/** Makes an empty database on the server, and gives its URL. */
export const newDatabase = (server) => {
  const name = `test${databases++}`
  return Effect.flatMap(PgClient.PgClient, (sql) => sql`CREATE DATABASE ${sql(name)}`).pipe(
    Effect.provide(clientOf(server.url())),
    Effect.as(server.url(name))
  )
}
