// A tool's handler may be waiting for another command, while its own transaction holds the root. Across a promise
// nothing tells that command from an unrelated one, so it cannot be let in, and its wait needs an end.
import * as Deferred from "effect/Deferred"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { surrounding } from "../../verbs/guardedWrites.js"
import { listedWhile } from "../../workspace/openActions.js"
import { rootKey } from "../../workspace/writeLock.js"
import type { Call } from "./call.js"
import type { Settings } from "./settings.js"

type AnyCall = Call<unknown, unknown, unknown>

interface Handler {
  readonly call: AnyCall
  /** They stand for the guard, which has one such object. */
  readonly settings: Settings
  readonly root: string
  readonly transactionId: string
  readonly ended: Deferred.Deferred<void>
}

const running = new Set<Handler>()

/** Lists a transaction's action as a running handler. */
export const asHandler = <A>(action: Effect.Effect<A>, call: AnyCall, settings: Settings): Effect.Effect<A> =>
  Effect.gen(function* () {
    if (call.isBareCommand) return yield* action
    const [ended, { ids }] = [yield* Deferred.make<void>(), yield* surrounding]
    const handler = { call, settings, root: rootKey(settings.check.repoRoot), transactionId: ids.at(-1)!, ended }
    return yield* Effect.ensuring(listedWhile(running, handler, action), Deferred.succeed(ended, undefined))
  })

const timeoutsBehindLongCommand = 20

/**
 * Within one guard, or between Effect handlers, a command that is waited for nearly always nests. So one that does
 * not is most likely behind a long command, and waits much longer.
 */
const patienceWith = (handler: Handler, call: AnyCall, settings: Settings): Duration.Duration => {
  const hasPromiseHost = call.enclosing !== undefined || handler.call.enclosing !== undefined
  const couldNest = handler.settings === settings || !hasPromiseHost
  return Duration.millis(Duration.toMillis(settings.check.timeout) * (couldNest ? timeoutsBehindLongCommand : 1))
}

/** Waits for the handlers that may be waiting for this call: those that began before it, and that it is not inside. */
export const outwaitHandlers = (call: AnyCall, settings: Settings): Effect.Effect<void, Unjudged> =>
  Effect.gen(function* () {
    const { ids } = yield* surrounding
    const root = rootKey(settings.check.repoRoot)
    for (const handler of [...running].filter((each) => each.root === root && !ids.includes(each.transactionId))) {
      const patience = patienceWith(handler, call, settings)
      const reason =
        `a call of ${handler.call.tool} has held the root's transaction for over ${Duration.format(patience)}, ` +
        "and may be waiting for this command"
      yield* Effect.timeoutFail(Effect.interruptible(Deferred.await(handler.ended)), {
        duration: patience,
        onTimeout: () => new Unjudged({ kind: "Timeout", reason })
      })
    }
  })
