// Runs effects from the harness, which works with promises.
import type { Conversation } from "@earendil-works/pi-durable"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Runtime from "effect/Runtime"

/** This is Chord's `Context`. It is derived from the harness's types, so that users need no further peer dependency. */
export type CallContext = Parameters<Conversation["agent"]>[0]

export type RunEffect<R> = <A>(effect: Effect.Effect<A, unknown, R>, context: CallContext) => Promise<A>

/**
 * Makes a function that runs effects with the current services. Aborting the call interrupts the effect, and a failure
 * is thrown unwrapped.
 */
export const makeRun = <R>(): Effect.Effect<RunEffect<R>, never, R> =>
  Effect.map(Effect.runtime<R>(), (runtime) => async (effect, { abortSignal: signal }) => {
    signal?.throwIfAborted()
    const exit = await Runtime.runPromiseExit(runtime)(Effect.interruptible(effect), signal && { signal })
    if (Exit.isSuccess(exit)) return exit.value
    signal?.throwIfAborted()
    throw Cause.squash(exit.cause)
  })
