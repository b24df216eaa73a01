// Ensures that each chain has one writer. A writer claims the chain with a row that names its process, and renews the
// row while it lives. If a claim is taken over by mistake, its owner can no longer write, but the chain is not harmed.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { ReplayLogError } from "../error.js"
import { newOwner, ownerState } from "../../workspace/service/owner.js"
import type { Query } from "./database.js"
import { chainName } from "./source.js"
import { type WriterClaim, deleteClaim, insertClaim, renewClaim, selectClaim } from "./tables.js"

const renewEveryMs = 2_000
const lookEveryMs = 500
/** A claim is taken over once it has been watched for this long without being renewed. */
const silenceMs = 15_000
/** A process that is known to be running on this host may just be busy, so it gets more time. */
const localSilenceMs = 60_000

export const writtenByAnother = (chain: string): ReplayLogError =>
  new ReplayLogError({ kind: "Locked", reason: `${chainName(chain)} has another writer; give each worker its own` })

/** Two hosts' clocks cannot be compared, so the claim is watched for a renewal instead of being judged by its age. */
const isAbandoned = Effect.fnUntraced(function* (query: Query, chain: string, claim: WriterClaim) {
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

/** Claims the chain until the scope closes. Returns the owner's name, which `insertLine` needs. */
export const holdChain: (query: Query, chain: string) => Effect.Effect<string, ReplayLogError, Scope.Scope> =
  Effect.fnUntraced(function* (query, chain) {
    const held = yield* selectClaim(query, chain)
    if (held !== undefined && !(yield* isAbandoned(query, chain, held))) {
      return yield* Effect.fail(writtenByAnother(chain))
    }

    const owner = newOwner()
    const freshClaim = Effect.map(Clock.currentTimeMillis, (renewed) => ({ owner, renewed }))
    // A failure is ignored. A claim that is not deleted is no longer renewed, so the next writer takes it over.
    yield* Effect.addFinalizer(() => Effect.ignore(deleteClaim(query, chain, owner)))
    if (!(yield* insertClaim(query, chain, yield* freshClaim, held))) return yield* Effect.fail(writtenByAnother(chain))

    // A failure is ignored. If the database is down, each append reports that, and the next renewal tries again.
    const renew = Effect.ignore(Effect.flatMap(freshClaim, (claim) => renewClaim(query, chain, claim)))
    yield* Effect.forkScoped(Effect.interruptible(Effect.forever(Effect.delay(renew, renewEveryMs))))
    return owner
  })
