// Makes this process's writes to one project take turns, so that each is judged on the text that it replaces. Writes
// that cannot affect each other's verdicts run side by side.
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { Unjudged } from "../../../Verdict.js"
import { isAtOrBelow } from "../../engine/runtime/paths.js"
import { enterRoot } from "../../verbs/root.js"
import { Enclosing } from "./enclosing.js"
import { type SoleFile, Workspace, type WriteQueue, type Writer } from "./workspace.js"

/** Each call opens files, so a long burst of them would use up the process's descriptors. */
const mostSideBySide = 32

const runsAlone = ({ soleFile }: Writer): boolean => soleFile() === undefined

/** A write makes the folders above its file, so `a/b` changes `a` too. */
const mayClash = (one: string | undefined, other: string | undefined): boolean =>
  one === undefined || other === undefined || isAtOrBelow(one, other) || isAtOrBelow(other, one)

/**
 * An earlier call that must leave before this one may go on. A call that runs alone may change the config or a link,
 * so the calls behind it are not asked for their files until it has left.
 */
const blockerOf = (earlier: ReadonlyArray<Writer>, writer: Writer): Writer | undefined =>
  earlier.at(-mostSideBySide) ??
  earlier.find(runsAlone) ??
  earlier.findLast(({ soleFile }) => mayClash(soleFile(), writer.soleFile()))

const awaitEach = Effect.fnUntraced(function* (next: () => Deferred.Deferred<void> | undefined) {
  for (let event = next(); event !== undefined; event = next()) yield* Deferred.await(event)
})

// The holder may itself be waiting for this call, through a lock of the host's, so the wait needs an end.
const failWhenStuck = Effect.fnUntraced(function* (queue: WriteQueue, patience: Duration.Duration) {
  let served: number
  do {
    served = queue.served
    yield* Effect.sleep(patience)
  } while (queue.served !== served)
  const reason = `another call has held up changes to the project's files for over ${Duration.format(patience)}`
  return yield* Effect.fail(new Unjudged({ kind: "Timeout", reason }))
})

/**
 * Calls that share the lock are still judged, and still end, in the order in which they came. A run's log and its
 * conversation then do not depend on which file the disk answered for first.
 */
export interface WriteLock {
  /** Runs the call's check after those of the earlier calls. */
  readonly judgeInOrder: <A, E, R>(check: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** Waits until the earlier calls have left, unless they are stuck. */
  readonly endInOrder: Effect.Effect<void>
}

/** Holds the lock until the scope closes. `soleFile` is called only if the call meets another, and must not throw. */
export const takeWriteLock = (
  root: string,
  patience: Duration.Duration,
  soleFile: SoleFile
): Effect.Effect<WriteLock, Unjudged, Scope.Scope> =>
  Effect.gen(function* () {
    const [{ writeQueues }, { writeId = "" }] = [yield* Workspace, yield* Enclosing]
    // Two spellings of one folder share a lock.
    const real = enterRoot(root)
    if (typeof real !== "string") return yield* Effect.fail(real)
    const name = `${writeId} ${real}`
    const writer: Writer = { soleFile, verdict: yield* Deferred.make<void>(), left: yield* Deferred.make<void>() }
    const giveVerdict = Effect.suspend(() => {
      const { verdict } = writer
      writer.verdict = undefined
      return verdict === undefined ? Effect.void : Deferred.succeed(verdict, undefined)
    })

    const join = (): WriteQueue => {
      const queue = writeQueues.get(name) ?? { writers: [], served: 0 }
      writeQueues.set(name, queue)
      queue.writers.push(writer)
      return queue
    }
    const leave = (queue: WriteQueue) => {
      queue.writers.splice(queue.writers.indexOf(writer), 1)
      queue.served++
      if (queue.writers.length === 0) writeQueues.delete(name)
      return Effect.zipRight(giveVerdict, Deferred.succeed(writer.left, undefined))
    }
    const queue = yield* Effect.acquireRelease(Effect.sync(join), leave)

    const earlier = (): Array<Writer> => queue.writers.slice(0, Math.max(0, queue.writers.indexOf(writer)))
    const outwait = (blocker: () => Writer | undefined): Effect.Effect<void, Unjudged> =>
      Effect.suspend(() => {
        if (blocker() === undefined) return Effect.void
        const turn = awaitEach(() => blocker()?.left)
        return Effect.raceFirst(Effect.interruptible(turn), Effect.interruptible(failWhenStuck(queue, patience)))
      })
    yield* outwait(() => blockerOf(earlier(), writer))

    // This wait needs no end, because all that the earlier calls do before their verdicts has a deadline.
    const earlierVerdicts = awaitEach(() => earlier().findLast(({ verdict }) => verdict !== undefined)?.verdict)
    return {
      judgeInOrder: (check) => Effect.zipRight(earlierVerdicts, Effect.ensuring(check, giveVerdict)),
      endInOrder: Effect.ignore(outwait(() => earlier().at(-1)))
    }
  })
