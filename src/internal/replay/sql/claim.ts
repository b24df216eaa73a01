// One writer for each chain. A writer holds a row that names its process, and renews it for as long as it lives.
// A claim that is taken over by mistake costs its owner the right to write, and never harms the chain.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { ReplayLogError } from "../error.js"
import { newOwner, ownerState } from "../../workspace/owner.js"
import type { Query } from "./database.js"
import { chainName } from "./source.js"
import { type Claim, deleteClaim, insertClaim, renewClaim, selectClaim } from "./tables.js"

const renewEveryMs = 2_000
const lookEveryMs = 500
/** How long a claim must be seen to stand still before it is taken over. */
const silenceMs = 15_000
/** A process that runs on this host may be merely busy, so it gets longer. */
const localSilenceMs = 60_000

export const writtenByAnother = (chain: string): ReplayLogError =>
  new ReplayLogError({ kind: "Locked", reason: `${chainName(chain)} has another writer; give each worker its own` })

/** Two hosts' clocks cannot be compared, so the claim of a process elsewhere is watched for a sign of life. */
const isAbandoned = Effect.fnUntraced(function* (query: Query, chain: string, claim: Claim) {
  const state = ownerState(claim.owner)
  if (state === "ended") return true
  if (state === "running" && (yield* Clock.currentTimeMillis) - claim.renewed < localSilenceMs) return false
  for (let waitedMs = 0; waitedMs < silenceMs; waitedMs += lookEveryMs) {
    yield* Effect.sleep(lookEveryMs)
    const now = yield* selectClaim(query, chain)
    if (now === undefined) return true
    if (now.owner !== claim.owner || now.renewed !== claim.renewed) return false
  }
  return true
})

/** Holds the chain until the scope closes, and gives the owner's name that `insertLine` asks for. */
export const holdChain: (query: Query, chain: string) => Effect.Effect<string, ReplayLogError, Scope.Scope> =
  Effect.fnUntraced(function* (query, chain) {
    const held = yield* selectClaim(query, chain)
    if (held !== undefined && !(yield* isAbandoned(query, chain, held))) {
      return yield* Effect.fail(writtenByAnother(chain))
    }

    const owner = newOwner()
    const freshClaim = Effect.map(Clock.currentTimeMillis, (renewed) => ({ owner, renewed }))
    // A claim that cannot be deleted falls silent, and is taken over.
    yield* Effect.addFinalizer(() => Effect.ignore(deleteClaim(query, chain, owner)))
    if (!(yield* insertClaim(query, chain, yield* freshClaim, held))) return yield* Effect.fail(writtenByAnother(chain))

    // While the database is away, each entry reports that, and the next renewal tries again.
    const renew = Effect.ignore(Effect.flatMap(freshClaim, (claim) => renewClaim(query, chain, claim)))
    yield* Effect.forkScoped(Effect.interruptible(Effect.forever(Effect.delay(renew, renewEveryMs))))
    return owner
  })
