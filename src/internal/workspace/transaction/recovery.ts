// What happens to a transaction whose process was killed.
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import type { Covenant } from "../../../Covenant.js"
import { Unjudged } from "../../../Verdict.js"
import { endFamily } from "../../verbs/descendants.js"
import { surrounding } from "../../verbs/guardedWrites.js"
import { inheritedIds } from "./enclosing.js"
import { type Open, reopen } from "./journal.js"
import { type Asking, onFiles } from "./judge.js"
import { closeInnerLevels, type Lock, takeLock } from "./lock.js"
import { review } from "./review.js"

/** Runs `use` as the one transaction on a root. Only the wait for that can be interrupted. */
export const holdingRoot = <A, E, R>(
  home: string,
  restore: <B, E2>(wait: Effect.Effect<B, E2>) => Effect.Effect<B, E2>,
  use: (lock: Lock, id: string) => Effect.Effect<A, E, R>
): Effect.Effect<A, E | Unjudged, R> =>
  Effect.flatMap(surrounding, ({ ids }) => {
    const id = randomUUID()
    let isAbandoned = false
    const taking = takeLock(home, id, [...inheritedIds(), ...ids], () => isAbandoned)
    // The lock may be taken just as the wait is interrupted, so the release waits for the outcome.
    const release = Effect.promise(() => {
      isAbandoned = true
      // A lock that cannot be released is evicted once this process has ended.
      return taking.then((lock) => lock?.release()).catch(() => {})
    })
    taking.catch(() => {})
    const taken = restore(onFiles("cannot use the store", () => taking))
    return Effect.ensuring(
      Effect.flatMap(taken, (lock) => use(lock!, id)),
      release
    )
  })

/** Opens what was left at this level, after ending whatever the killed action still has running. */
export const withPending = <A, E, R>(
  home: string,
  { level, depth }: Lock,
  use: (pending: Open | undefined) => Effect.Effect<A, E, R>
): Effect.Effect<A, E | Unjudged, R> =>
  Effect.acquireUseRelease(
    onFiles("cannot go on", () => reopen(home, level)),
    (pending) =>
      pending === undefined
        ? use(pending)
        : onFiles("cannot go on", async () => {
            await endFamily(pending.plan.id)
            await closeInnerLevels(home, depth)
          }).pipe(Effect.flatMap(() => use(pending))),
    (pending) => Effect.promise(async () => pending?.close())
  )

const advice = "Run `pdks-effect recover` to see them, then `pdks-effect recover --undo` or `--keep`."

/** Lets a new transaction begin only if what the last one left is Upheld. */
export const settlePending = (home: string, lock: Lock, asking: Asking): Effect.Effect<void, Unjudged, Covenant> =>
  withPending(home, lock, (pending) =>
    Effect.gen(function* () {
      if (pending === undefined) return
      const { refusal, observed } = yield* review(pending, { ...asking, keepsText: false, approved: new Set() })
      const isHalfUndone = pending.isHalfUndone && observed?.differences.length !== 0
      if (refusal === undefined && !isHalfUndone) return yield* onFiles("cannot use the store", pending.settle)
      const cause = refusal ? `changes that are not Upheld:\n${refusal.reason.trimEnd()}` : "its changes half undone."
      const reason = `a transaction that began at ${pending.startedAt} did not finish, and left ${cause}\n${advice}`
      return yield* Effect.fail(new Unjudged({ kind: "Signal", reason }))
    })
  )
