// A command gets a transaction in its root, and inside that one another in each worktree that its text reaches.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Covenant } from "../../../Covenant.js"
import type { Blocked, Unjudged } from "../../../Verdict.js"
import type { Reached } from "./reach.js"
import { transact, type Transacted, type Transacting } from "./run.js"
import { type Ending, withAccount } from "./settle.js"
import type { Waiting } from "./turn.js"

/** Two commands can each hold the turn that the other waits for, so this wait must end. */
const forOtherWorktree: Waiting = { patience: Duration.seconds(60), orElse: "runBeside" }

/** What the two endings have to say together. `inner` is that of the worktree at `root`. */
const joined = (outer: Ending, inner: Ending, root: string): Ending => {
  const heading = `In ${root}:`
  if (inner._tag === "Kept") {
    const notes = inner.notes.map((note) => `${heading} ${note}`)
    if (outer._tag === "Refused") return { ...outer, account: [...notes, outer.account].join("\n") }
    const [advisories, findings] = [outer.advisories + inner.advisories, [...outer.findings, ...inner.findings]]
    return { ...outer, advisories, findings, notes: [...outer.notes, ...notes] }
  }
  if (outer._tag === "Kept") return { ...inner, account: [...outer.notes, heading, inner.account].join("\n") }
  return { ...outer, account: [outer.account, heading, withAccount(inner).reason.trimEnd()].join("\n") }
}

export const transactAcross = <A, E, R, R2>(
  action: Effect.Effect<A, E, R>,
  [first, ...others]: ReadonlyArray<Reached>,
  options: Transacting<R2>
): Effect.Effect<Transacted<A, E>, Blocked | Unjudged, R | R2 | Covenant> =>
  Effect.gen(function* () {
    const own = { ...options, repoRoot: first!.root, doomed: first!.doomed }
    if (others.length === 0) return yield* transact(action, own)
    const { waiting = forOtherWorktree } = options
    const nested = transactAcross(action, others, { ...options, waiting, mayBeRemoved: true })
    const { exit, ending } = yield* transact(nested, own)
    if (!Exit.isSuccess(exit) && ending._tag === "Refused") return yield* Effect.fail(withAccount(ending))
    const inner = yield* exit
    return { exit: inner.exit, ending: joined(ending, inner.ending, others[0]!.root) }
  })
