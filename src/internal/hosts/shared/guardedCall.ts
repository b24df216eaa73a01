// What every agent host does around a tool. Whatever goes wrong before the tool starts is a refusal.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Inspectable from "effect/Inspectable"
import * as Predicate from "effect/Predicate"
import * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { Blocked, Unjudged, type Upheld } from "../../../Verdict.js"
import { timedOut } from "../../verbs/failures.js"
import { parseRoot, parseTimeout } from "../../verbs/requests.js"
import { withOwnLocks, withWriteLock } from "../../workspace/writeLock.js"

export const defaultTimeout: Duration.DurationInput = "30 seconds"

export const cannotJudge = (reason: string): Unjudged => new Unjudged({ kind: "InvalidInput", reason })

export const unmapped = (tool: string): Unjudged => cannotJudge(`the guard has no mapping for the tool ${tool}`)

/** The services that some mappings need. */
export type ContextOf<M> = M extends (...args: never) => Effect.Effect<unknown, unknown, infer R> ? R : never

interface Call<A, E, R> {
  readonly covenant: Covenant.Service
  readonly tool: string
  readonly describe: Effect.Effect<CovenantInput, unknown, R>
  readonly run: (upheld: Upheld) => Effect.Effect<A, E>
  readonly refuse: (refusal: Blocked | Unjudged) => Effect.Effect<A, E>
}

// A mapping has no deadline of its own, and neither has a `Covenant` service that a user wrote.
const inTime = <A, E, R>(self: Effect.Effect<A, E, R>, duration: Duration.Duration) =>
  Effect.timeoutFail(Effect.interruptible(self), { duration, onTimeout: () => timedOut(duration) })

const refusalOf = (tool: string, error: unknown): Blocked | Unjudged => {
  if (error instanceof Blocked || error instanceof Unjudged) return error
  const cause = Predicate.hasProperty(error, "message") && error.message ? error.message : error
  return cannotJudge(`cannot tell what ${tool} would do: ${Inspectable.toStringUnknown(cause, 0)}`)
}

// The input has not been validated yet.
const changesFiles = (input: CovenantInput): boolean =>
  Array.isArray(input?.toolCalls) && input.toolCalls.some((call) => call?.fileChange !== undefined)

/** `options.repoRoot` is absolute, since it names the lock. */
export const guardedCall = <A, E, R>(
  { covenant, describe, refuse, run, tool }: Call<A, E, R>,
  options: Covenant.Options
): Effect.Effect<A, E, R> => {
  const parsed = Either.flatMap(parseRoot(options.repoRoot), () => parseTimeout(options.timeout ?? defaultTimeout))
  if (Either.isLeft(parsed)) return refuse(parsed.left)
  const timeout = parsed.right!
  const described = Effect.mapError(Effect.catchAllDefect(describe, Effect.fail), (error) => refusalOf(tool, error))
  const check = (input: CovenantInput) =>
    Covenant.checkCovenant({ ...options, input, timeout }).pipe(
      // A service written in plain JavaScript can succeed with a refusal.
      Effect.filterOrFail(Predicate.isTagged("Upheld"), () => cannotJudge("the check succeeded with no Upheld")),
      Effect.provideService(Covenant.Covenant, covenant)
    )
  // A pre-image stays true only if nothing else writes between reading it and the tool's end. What changes no
  // known file, such as a long command, is handed out of the lock to run.
  const locked = Effect.gen(function* () {
    const input = yield* inTime(described, timeout)
    const checked = inTime(check(input), timeout)
    if (!changesFiles(input)) return Effect.matchEffect(checked, { onFailure: refuse, onSuccess: run })
    // As an exit, so that a tool's own Blocked is not taken for a refusal.
    return yield* Effect.exit(withOwnLocks(run(yield* checked)))
  })
  return Effect.matchEffect(withWriteLock(locked, options.repoRoot, timeout), {
    onFailure: refuse,
    onSuccess: (rest) => rest
  })
}
