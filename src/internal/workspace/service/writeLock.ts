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

/** A check's deadline includes its wait for a `pdks` process, so a long burst of checks would time out. */
const mostSideBySide = 32

const runsAlone = ({ soleFile }: Writer): boolean => soleFile() === undefined

/** A write makes the folders above its file, so `a/b` changes `a` too. */
const mayClash = (one: string | undefined, other: string | undefined): boolean =>
  one === undefined || other === undefined || isAtOrBelow(one, other) || isAtOrBelow(other, one)

/**
 * An earlier call that must leave before this one may go on. A call that runs alone may change the config or a link,
 * so the calls behind it are not asked for their files until it has left.
 */
const blockerOf = ({ writers }: WriteQueue, writer: Writer): Writer | undefined => {
  const earlier = writers.slice(0, writers.indexOf(writer))
  return (
    earlier.at(-mostSideBySide) ??
    earlier.find(runsAlone) ??
    earlier.findLast(({ soleFile }) => mayClash(soleFile(), writer.soleFile()))
  )
}

const awaitTurn = Effect.fnUntraced(function* (queue: WriteQueue, writer: Writer) {
  for (let blocker = blockerOf(queue, writer); blocker !== undefined; blocker = blockerOf(queue, writer)) {
    yield* Deferred.await(blocker.left)
  }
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

/** Holds the lock until the scope closes. `soleFile` is called only if the call meets another, and must not throw. */
export const takeWriteLock = (
  root: string,
  patience: Duration.Duration,
  soleFile: SoleFile
): Effect.Effect<void, Unjudged, Scope.Scope> =>
  Effect.gen(function* () {
    const [{ writeQueues }, { writeId = "" }] = [yield* Workspace, yield* Enclosing]
    // Two spellings of one folder share a lock.
    const real = enterRoot(root)
    if (typeof real !== "string") return yield* Effect.fail(real)
    const [name, writer] = [`${writeId} ${real}`, { soleFile, left: yield* Deferred.make<void>() }]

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
      return Deferred.succeed(writer.left, undefined)
    }
    const queue = yield* Effect.acquireRelease(Effect.sync(join), leave)
    if (blockerOf(queue, writer) === undefined) return
    yield* Effect.raceFirst(
      Effect.interruptible(awaitTurn(queue, writer)),
      Effect.interruptible(failWhenStuck(queue, patience))
    )
  })
