import type * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Fiber } from "effect/Fiber"
import { dual } from "effect/Function"
import type * as Tracer from "effect/Tracer"

export const dieMessage = (message: string): Effect.Effect<never> => Effect.die(new Error(message))

// In Effect 3, a forked fiber is interruptible only if its parent is.
export const fork = <A, E, R>(self: Effect.Effect<A, E, R>): Effect.Effect<Fiber<A, E>, never, R> =>
  Effect.forkChild(self, { uninterruptible: "inherit" })
export const forkDaemon = <A, E, R>(self: Effect.Effect<A, E, R>): Effect.Effect<Fiber<A, E>, never, R> =>
  Effect.forkDetach(self, { uninterruptible: "inherit" })

export const mapInputContext =
  <R2, R>(f: (context: Context.Context<R2>) => Context.Context<R>) =>
  <A, E>(self: Effect.Effect<A, E, R>): Effect.Effect<A, E, R2> =>
    Effect.updateContext(self, f)

export const merge = <A, E, R>(self: Effect.Effect<A, E, R>): Effect.Effect<A | E, never, R> =>
  Effect.catch(self, Effect.succeed)

interface Deadline<E> {
  readonly duration: Duration.Input
  readonly onTimeout: () => E
}

export const timeoutFail: {
  <E2>(deadline: Deadline<E2>): <A, E, R>(self: Effect.Effect<A, E, R>) => Effect.Effect<A, E | E2, R>
  <A, E, R, E2>(self: Effect.Effect<A, E, R>, deadline: Deadline<E2>): Effect.Effect<A, E | E2, R>
} = dual(2, (self: Effect.Effect<unknown>, { duration, onTimeout }: Deadline<unknown>) =>
  Effect.timeoutOrElse(self, { duration, orElse: () => Effect.failSync(onTimeout) })
)

/** Effect 4 captures no stack trace here, so it has no option to turn that off. */
export const useSpan = <A, E, R>(
  name: string,
  options: Tracer.SpanOptions,
  use: (span: Tracer.Span) => Effect.Effect<A, E, R>
): Effect.Effect<A, E, R> => Effect.useSpan(name, options, use)
