// All the SQL of the replay log. It works in both PostgreSQL and SQLite.
//
// Each row holds one line of a log file. Entry 0 is the header, which gives the format's version. The line's JSON is
// stored as text, because a JSON column would reorder the keys and refuse NULs and lone surrogates.
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { ReplayLogError } from "../error.js"
import type { Query, SqlRow } from "./database.js"

type Stored<A> = Effect.Effect<A, ReplayLogError>

const changedARow = Effect.map((rows: ReadonlyArray<SqlRow>) => rows.length > 0)

// Ignores a failure to create a table if the table exists. That happens to the loser of a race, and to a role that may
// use the table but not create it.
const unlessPresent = (create: Stored<unknown>, probe: Stored<unknown>): Stored<unknown> =>
  Effect.catchAll(create, (error) => Effect.mapError(probe, () => error))

export const createTables = (query: Query): Stored<unknown> =>
  Effect.zipRight(
    unlessPresent(
      query`CREATE TABLE IF NOT EXISTS polydeukes_replay_log (
        chain TEXT NOT NULL, entry BIGINT NOT NULL, line TEXT NOT NULL, PRIMARY KEY (chain, entry))`,
      query`SELECT chain FROM polydeukes_replay_log LIMIT 0`
    ),
    unlessPresent(
      query`CREATE TABLE IF NOT EXISTS polydeukes_replay_writers (
        chain TEXT NOT NULL PRIMARY KEY, owner TEXT NOT NULL, renewed BIGINT NOT NULL)`,
      query`SELECT chain FROM polydeukes_replay_writers LIMIT 0`
    )
  )

/** A writer's claim to a chain. `renewed` is a time in milliseconds, on the owner's clock. */
export interface WriterClaim {
  readonly owner: string
  readonly renewed: number
}

export const selectClaim = (query: Query, chain: string): Stored<WriterClaim | undefined> =>
  Effect.map(
    query`SELECT owner, renewed FROM polydeukes_replay_writers WHERE chain = ${chain}`,
    ([row]) => row && { owner: String(row[0]), renewed: Number(row[1]) }
  )

/**
 * Claims a chain that has no claim, or whose claim still equals `stale`. If several writers try at once, one succeeds.
 */
export const insertClaim = (
  query: Query,
  chain: string,
  claim: WriterClaim,
  stale: WriterClaim | undefined
): Stored<boolean> =>
  changedARow(query`
    INSERT INTO polydeukes_replay_writers AS held (chain, owner, renewed)
    VALUES (${chain}, ${claim.owner}, ${claim.renewed})
    ON CONFLICT (chain) DO UPDATE SET owner = excluded.owner, renewed = excluded.renewed
    WHERE held.owner = ${stale?.owner ?? ""} AND held.renewed = ${stale?.renewed ?? 0}
    RETURNING chain`)

export const renewClaim = (query: Query, chain: string, { owner, renewed }: WriterClaim): Stored<unknown> =>
  query`UPDATE polydeukes_replay_writers SET renewed = ${renewed} WHERE chain = ${chain} AND owner = ${owner}`

export const deleteClaim = (query: Query, chain: string, owner: string): Stored<unknown> =>
  query`DELETE FROM polydeukes_replay_writers WHERE chain = ${chain} AND owner = ${owner}`

interface StoredLine {
  readonly entry: number
  readonly line: string
}

/**
 * Stores a line only if the writer owns the chain, the entry's number is free, and the previous entry exists. A chain
 * therefore cannot fork.
 */
export const insertLine = (query: Query, chain: string, owner: string, { entry, line }: StoredLine): Stored<boolean> =>
  changedARow(query`
    INSERT INTO polydeukes_replay_log (chain, entry, line)
    SELECT chain, CAST(${entry} AS BIGINT), ${line} FROM polydeukes_replay_writers
    WHERE chain = ${chain} AND owner = ${owner} AND (CAST(${entry} AS BIGINT) = 0 OR EXISTS (
      SELECT 1 FROM polydeukes_replay_log WHERE chain = ${chain} AND entry = ${entry - 1}))
    ON CONFLICT (chain, entry) DO NOTHING
    RETURNING entry`)

export const selectHeader = (query: Query, chain: string): Stored<string | undefined> =>
  Effect.map(
    query`SELECT line FROM polydeukes_replay_log WHERE chain = ${chain} AND entry = 0`,
    ([row]) => row && String(row[0])
  )

export const selectLastLine = (query: Query, chain: string): Stored<StoredLine | undefined> =>
  Effect.map(
    query`SELECT entry, line FROM polydeukes_replay_log WHERE chain = ${chain} ORDER BY entry DESC LIMIT 1`,
    ([row]) => row && { entry: Number(row[0]), line: String(row[1]) }
  )

/** Lists the chains. The query jumps from name to name through the index, so more entries do not make it slower. */
export const selectChains = (query: Query): Stored<ReadonlyArray<string>> =>
  Effect.map(
    query`
      WITH RECURSIVE names (chain) AS (
        SELECT MIN(chain) FROM polydeukes_replay_log
        UNION ALL
        SELECT (SELECT MIN(chain) FROM polydeukes_replay_log WHERE chain > names.chain) FROM names
        WHERE chain IS NOT NULL)
      SELECT chain FROM names WHERE chain IS NOT NULL`,
    (rows) => rows.map(([chain]) => String(chain)).sort()
  )

const pageRows = 500
const pageBytes = 4 * 1024 * 1024

/** Reads one page of the lines after the entry `after`, up to `end`. A page has at least one line if any are left. */
const selectPage = Effect.fnUntraced(function* (query: Query, chain: string, after: number, end: number) {
  const sizes = yield* query`
    SELECT entry, octet_length(line) FROM polydeukes_replay_log
    WHERE chain = ${chain} AND entry > ${after} AND entry <= ${end} ORDER BY entry LIMIT ${pageRows}`
  let [last, bytes] = [after, 0]
  for (const [entry, size] of sizes) {
    if (bytes >= pageBytes) break
    last = Number(entry)
    bytes += Number(size)
  }
  const rows = yield* query`
    SELECT line FROM polydeukes_replay_log WHERE chain = ${chain} AND entry > ${after} AND entry <= ${last}
    ORDER BY entry`
  return { last, lines: rows.map(([line]) => String(line)) }
})

/**
 * Streams the lines after a chain's header, a page at a time. Lines that are appended later are not read. Otherwise a
 * rejudge that records to this same chain would never end.
 */
export const selectLines = (query: Query, chain: string): Stream.Stream<string, ReplayLogError> =>
  Stream.unwrap(
    Effect.map(selectLastLine(query, chain), (end) => {
      let after = 0
      const nextPage = Effect.map(
        Effect.suspend(() => selectPage(query, chain, after, end?.entry ?? 0)),
        ({ last, lines }) => {
          after = last
          return lines
        }
      )
      return Stream.flattenIterables(Stream.takeWhile(Stream.repeatEffect(nextPage), (lines) => lines.length > 0))
    })
  )
