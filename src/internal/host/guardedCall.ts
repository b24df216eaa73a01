// What every agent host does around a tool. Whatever goes wrong before the tool starts is a refusal.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Covenant from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import { Blocked, Unjudged, type Upheld } from "../../Verdict.js"
import { timedOut } from "../protocol.js"
import { parseTimeout } from "../requests.js"
import { withOwnLocks, withWriteLock } from "./writeLock.js"

export const defaultTimeout: Duration.DurationInput = "30 seconds"

interface Call<A, E, R> {
  readonly tool: string
  readonly describe: Effect.Effect<CovenantInput, unknown, R>
  readonly run: (upheld: Upheld) => Effect.Effect<A, E>
  readonly refuse: (refusal: Blocked | Unjudged) => Effect.Effect<A, E>
}

// A mapping has no deadline of its own, and neither has a `Covenant` service that a user wrote.
const inTime = <A, E, R>(self: Effect.Effect<A, E, R>, timeout: Duration.DurationInput) =>
  Effect.flatMap(parseTimeout(timeout), (duration) =>
    Effect.timeoutFail(Effect.interruptible(self), { duration: duration!, onTimeout: () => timedOut(duration!) })
  )

const refusalOf = (tool: string, error: unknown): Blocked | Unjudged => {
  if (error instanceof Blocked || error instanceof Unjudged) return error
  const cause = Predicate.hasProperty(error, "message") && error.message ? error.message : error
  return new Unjudged({ kind: "InvalidInput", reason: `cannot tell what ${tool} would do: ${String(cause)}` })
}

// The input has not been validated yet.
const changesFiles = (input: CovenantInput): boolean =>
  Array.isArray(input?.toolCalls) && input.toolCalls.some((call) => call?.fileChange !== undefined)

/** `options.repoRoot` is absolute, since it names the lock. */
export const guardedCall = <A, E, R>(
  { describe, refuse, run, tool }: Call<A, E, R>,
  options: Covenant.Options
): Effect.Effect<A, E, R | Covenant.Covenant> => {
  const timeout = options.timeout ?? defaultTimeout
  const described = Effect.mapError(Effect.catchAllDefect(describe, Effect.fail), (error) => refusalOf(tool, error))
  const checkThen = (input: CovenantInput, onSuccess: Call<A, E, R>["run"]) =>
    Effect.matchEffect(inTime(Covenant.checkCovenant({ ...options, input, timeout }), timeout), {
      onFailure: refuse,
      onSuccess
    })
  // A pre-image stays true only if nothing else writes between reading it and the tool's end. What changes no
  // known file, such as a long command, is handed out of the lock to run.
  return Effect.flatten(
    withWriteLock(
      Effect.gen(function* () {
        const input = yield* Effect.either(inTime(described, timeout))
        if (Either.isLeft(input)) return refuse(input.left)
        if (!changesFiles(input.right)) return checkThen(input.right, run)
        return Effect.succeed(yield* checkThen(input.right, (upheld) => withOwnLocks(run(upheld))))
      }),
      options.repoRoot
    )
  )
}
