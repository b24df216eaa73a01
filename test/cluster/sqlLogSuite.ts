// What the SQL log does on any database. `npm test` runs it on sql.js, and `test:cluster` on the real drivers.
import { SqlClient } from "@effect/sql"
import { NodeContext } from "@effect/platform-node"
import { describe, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { entryTests } from "./log/entries.js"
import { faultTests } from "./log/faults.js"
import { writerTests } from "./log/writers.js"

/** `newDatabase` gives a client's layer for an empty database. */
export const sqlLogSuite = (newDatabase) => {
  const test = (name: string, body) =>
    it.live(name, () =>
      Effect.flatMap(SqlClient.SqlClient, (sql) => Effect.gen(() => body(sql))).pipe(
        Effect.scoped,
        Effect.provide(Layer.merge(newDatabase(), NodeContext.layer))
      )
    )

  describe("entries", () => entryTests(test))
  describe("writers", () => writerTests(test))
  describe("faults", () => faultTests(test))
}
