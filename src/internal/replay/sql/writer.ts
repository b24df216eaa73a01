// Appends to a chain in the database. A statement that reported a failure may still have been committed, so the table
// decides where the chain ends. If a line's number is already taken, the line is linked again after the stored one.
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { oneAtATime } from "../../verbs/slots.js"
import { type ChainLine, makeChain } from "../chain.js"
import { ReplayLogError, unwritable } from "../error.js"
import { verifiedChain } from "../reader.js"
import { queuedWriter, type Writer } from "../writer.js"
import { holdChain, writtenByAnother } from "./claim.js"
import type { Query } from "./database.js"
import { chainName, chainSource, headerRow } from "./source.js"
import { createTables, insertLine, selectClaim, selectLastLine } from "./tables.js"

/**
 * Reads the chain's current end. Fails if another writer has taken the chain, or if stored entries have disappeared.
 */
const findEnd = Effect.fnUntraced(function* (query: Query, chain: string, owner: string, knownEntries: number) {
  if ((yield* selectClaim(query, chain))?.owner !== owner) return yield* Effect.fail(writtenByAnother(chain))
  const last = yield* selectLastLine(query, chain)
  if (last === undefined || last.entry <= knownEntries) {
    const reason = `${chainName(chain)} has lost entries: it had ${knownEntries}`
    return yield* Effect.fail(new ReplayLogError({ kind: "Mismatch", reason }))
  }
  const hash = yield* Effect.try({ try: () => String(JSON.parse(last.line).hash), catch: unwritable })
  return makeChain({ entries: last.entry, hash })
})

/** Claims and verifies a chain, or starts one. */
export const openSqlWriter: (
  query: Query,
  chain: string
) => Effect.Effect<Pick<Writer, "append">, ReplayLogError, Scope.Scope> = Effect.fnUntraced(function* (query, chain) {
  yield* createTables(query)
  const owner = yield* holdChain(query, chain)
  if ((yield* selectLastLine(query, chain)) === undefined) {
    yield* insertLine(query, chain, owner, { entry: 0, line: headerRow })
  }
  let end = yield* verifiedChain(chainSource(query, chain))

  let isClosed = false
  yield* Effect.addFinalizer(() => Effect.sync(() => (isClosed = true)))

  let lastOutage: ReplayLogError | undefined
  const watched: Query = (...statement) =>
    Effect.tapError(query(...statement), (error) => Effect.sync(() => (lastOutage = error)))

  const appendNow: Writer["append"] = (event, context) => {
    let isOutOfPlace = false
    const store = ({ entry, text }: ChainLine) =>
      Effect.flatMap(insertLine(watched, chain, owner, { entry, line: text }), (isStored) => {
        isOutOfPlace = !isStored
        return isStored ? Effect.void : Effect.fail(unwritable(`something else is changing ${chainName(chain)}`))
      })
    const attempt = Effect.suspend(() => queuedWriter(store, end).append(event, context))
    const afterCatchingUp = Effect.gen(function* () {
      end = yield* findEnd(watched, chain, owner, end.entries())
      return yield* attempt
    })
    return Effect.catchAll(attempt, (error) => (isOutOfPlace ? afterCatchingUp : Effect.fail(error)))
  }

  const inTurn = oneAtATime()
  const append: Writer["append"] = (event, context) =>
    Effect.suspend(() => {
      const earlierOutage = lastOutage
      return inTurn(
        Effect.suspend(() => {
          if (isClosed) return Effect.fail(unwritable("its scope has closed"))
          // Appends that were queued behind a failure fail with it. Otherwise a hang would cost each of them a whole
          // deadline.
          if (lastOutage !== undefined && lastOutage !== earlierOutage) return Effect.fail(lastOutage)
          return appendNow(event, context)
        })
      )
    })
  return { append }
})
