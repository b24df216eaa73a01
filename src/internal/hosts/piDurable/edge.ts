// The edge between the harness's promises and Effect.
import type { Conversation } from "@earendil-works/pi-durable"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Runtime from "effect/Runtime"

/** Chord's `Context`, named through the harness so that users need no further peer. */
export type CallContext = Parameters<Conversation["agent"]>[0]

export type Run<R> = <A>(effect: Effect.Effect<A, unknown, R>, context: CallContext) => Promise<A>

/** Runs effects with the present services. Aborting the call interrupts them, and errors are thrown as they are. */
export const makeRun = <R>(): Effect.Effect<Run<R>, never, R> =>
  Effect.map(Effect.runtime<R>(), (runtime) => async (effect, { abortSignal: signal }) => {
    signal?.throwIfAborted()
    const exit = await Runtime.runPromiseExit(runtime)(Effect.interruptible(effect), signal && { signal })
    if (Exit.isSuccess(exit)) return exit.value
    signal?.throwIfAborted()
    throw Cause.squash(exit.cause)
  })
