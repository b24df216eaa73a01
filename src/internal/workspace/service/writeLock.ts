// Makes this process's writes to one project take turns, so that each is judged on the text that it replaces. Writes
// that cannot affect each other's verdicts run side by side.
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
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

const awaitEach = (next: () => Deferred.Deferred<void> | undefined): Effect.Effect<void> =>
  Effect.suspend(() => {
    const event = next()
    return event === undefined ? Effect.void : Effect.zipRight(Deferred.await(event), awaitEach(next))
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
  /** Waits until the call holds the lock. */
  readonly take: Effect.Effect<void, Unjudged>
  /** Runs the call's check after those of the earlier calls. */
  readonly judgeInOrder: <A, E, R>(check: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** Waits until the earlier calls have left, unless they are stuck. */
  readonly endInOrder: Effect.Effect<void>
  /** Gives up the lock, or the place in its queue. Calling it again does nothing. */
  readonly leave: () => void
}

const joinQueue = (
  queues: Map<string, WriteQueue>,
  name: string,
  patience: Duration.Duration,
  soleFile: SoleFile
): WriteLock => {
  const writer: Writer = {
    soleFile,
    verdict: Deferred.unsafeMake(FiberId.none),
    left: Deferred.unsafeMake(FiberId.none)
  }
  const queue = queues.get(name) ?? { writers: [], served: 0 }
  queues.set(name, queue)
  queue.writers.push(writer)

  const earlier = (): Array<Writer> => queue.writers.slice(0, Math.max(0, queue.writers.indexOf(writer)))
  const outwait = (blocker: () => Writer | undefined): Effect.Effect<void, Unjudged> =>
    Effect.suspend(() => {
      if (blocker() === undefined) return Effect.void
      const turn = awaitEach(() => blocker()?.left)
      return Effect.raceFirst(Effect.interruptible(turn), Effect.interruptible(failWhenStuck(queue, patience)))
    })
  const giveVerdict = (): void => {
    const { verdict } = writer
    // The field is cleared first, because a waiter may wake at once and look at it.
    writer.verdict = undefined
    if (verdict !== undefined) Deferred.unsafeDone(verdict, Effect.void)
  }
  // This wait needs no end, because all that the earlier calls do before their verdicts has a deadline.
  const earlierVerdicts = awaitEach(() => earlier().findLast(({ verdict }) => verdict !== undefined)?.verdict)

  return {
    take: outwait(() => blockerOf(earlier(), writer)),
    judgeInOrder: (check) => Effect.tap(Effect.zipRight(earlierVerdicts, check), () => Effect.sync(giveVerdict)),
    endInOrder: Effect.ignore(outwait(() => earlier().at(-1))),
    leave: () => {
      if (!queue.writers.includes(writer)) return
      queue.writers.splice(queue.writers.indexOf(writer), 1)
      queue.served++
      if (queue.writers.length === 0) queues.delete(name)
      giveVerdict()
      Deferred.unsafeDone(writer.left, Effect.void)
    }
  }
}

/**
 * Keeps a place in the lock's queue while `use` runs. `soleFile` is called only if the call meets another, and must not
 * throw.
 */
export const withWriteLock = <A, E, R>(
  root: string,
  patience: Duration.Duration,
  soleFile: SoleFile,
  use: (lock: WriteLock) => Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> =>
  Effect.flatMap(Workspace, ({ writeQueues }) =>
    Effect.acquireUseRelease(
      Effect.map(Enclosing, ({ writeId = "" }) => {
        // Two spellings of one folder share a lock.
        const real = enterRoot(root)
        const lock = joinQueue(writeQueues, `${writeId} ${typeof real === "string" ? real : root}`, patience, soleFile)
        return typeof real === "string" ? lock : { ...lock, take: Effect.fail(real) }
      }),
      use,
      ({ leave }) => Effect.sync(leave)
    )
  )
