// Wraps `Covenant` and `Memory`, so that each outcome is written to the log before the caller gets it.
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import { isAbsolute } from "node:path"
import { Covenant, type Request } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { Unjudged, type Verdict } from "../../Verdict.js"
import { mapStrings } from "../core/json.js"
import { crashed, unavailable } from "../verbs/failures.js"
import { overdueRefusal } from "../verbs/hostDeadline.js"
import { leaveReceipt } from "../verbs/receipts.js"
import { commandsIn } from "../workspace/steps/commands.js"
import { sharedProjects } from "../workspace/steps/secrets.js"
import type { ReplayLogError } from "./error.js"
import type { CommandEnding, LogEvent, Roots } from "./format.js"
import type { RecordingOptions } from "./options.js"
import { makeRedactor } from "./redact/redactor.js"
import { withMasks } from "./redact/secrets.js"
import { rootsOf } from "./roots.js"
import { storedSearch, storedSearchResult } from "./stored.js"
import type { Writer } from "./writer.js"

const unrecorded = ({ reason }: ReplayLogError): Unjudged => new Unjudged({ kind: "Spawn", reason })

const interrupted = (): Unjudged =>
  new Unjudged({ kind: "Signal", reason: "the call was interrupted before its answer" })

/** Returns the command of a logged check, with the same masking as in the log. */
const commandIn = (event: LogEvent): string => {
  const input = event.type === "check" && "input" in event.request ? event.request.input : undefined
  return (input && commandsIn(input)[0]) ?? ""
}

/** Only the rule ids are kept, because the checks that were logged before this entry hold the reasons. */
const endingOf = (verdict: Verdict): CommandEnding => {
  const findings = verdict._tag === "Unjudged" ? [] : verdict.findings
  return { _tag: verdict._tag, rules: [...new Set(findings.map(({ rule }) => rule))] }
}

/** Roots only label an entry and never decide a verdict, so the calls within 100 ms can share one look-up. */
const makeRootFinder = (): ((root: string) => Roots) => {
  let last: { root: string; roots: Roots; until: number } | undefined
  return (root) => {
    const now = performance.now()
    if (last?.root !== root || now > last.until || !isAbsolute(root))
      last = { root, roots: rootsOf(root), until: now + 100 }
    return last.roots
  }
}

interface LoggedCall<A, E> {
  readonly ask: () => Effect.Effect<A, E>
  readonly asFailure: (error: Unjudged) => E
  readonly log: (outcome: A | E) => Effect.Effect<unknown, ReplayLogError>
}

/**
 * Logs exactly one entry, however the call ends. An interruption stays an interruption, and a defect becomes a failure.
 */
const logged = <A, E>({ ask, asFailure, log }: LoggedCall<A, E>): Effect.Effect<A, E> => {
  const logThen = (outcome: A | E, ending: Effect.Effect<A, E>): Effect.Effect<A, E> =>
    Effect.matchEffect(log(outcome), {
      onFailure: (error) => Effect.fail(asFailure(unrecorded(error))),
      onSuccess: () => ending
    })
  return Effect.uninterruptibleMask((restore) =>
    Effect.flatMap(Effect.exit(restore(Effect.suspend(ask))), (exit) => {
      if (Exit.isSuccess(exit)) return logThen(exit.value, exit)
      if (Cause.isInterruptedOnly(exit.cause)) {
        const noted = Effect.flatMap(overdueRefusal, (overdue) => log(asFailure(overdue ?? interrupted())))
        return Effect.flatMap(Effect.exit(noted), () => exit)
      }
      const failure = Option.getOrElse(Cause.failureOption(exit.cause), () =>
        asFailure(crashed(Cause.squash(exit.cause)))
      )
      return logThen(failure, Effect.fail(failure))
    })
  )
}

export const recordingTo = (
  writer: Pick<Writer, "append">,
  options: RecordingOptions = {}
): Effect.Effect<Context.Context<Covenant | Memory>, never, Covenant | Memory> =>
  Effect.gen(function* () {
    const [covenant, memory] = [yield* Covenant, yield* Memory]
    const [findRoots, { checkEvent, hidingAt }] = [
      makeRootFinder(),
      makeRedactor(yield* sharedProjects, options.redact)
    ]
    const append = (root: string, event: LogEvent) => writer.append(event, { roots: findRoots(root) })

    const logCheck = (request: Request, verdict: Verdict) => {
      const root = request.repoRoot
      const roots = findRoots(root)
      const { event, ...context } = checkEvent(request, verdict, roots)
      const appended = writer.append(event, { roots, ...context })
      const later = (next: LogEvent) =>
        Effect.asVoid(
          Effect.mapError(
            Effect.suspend(() => append(root, next)),
            unrecorded
          )
        )
      return Effect.flatMap(appended, (entry) =>
        leaveReceipt({
          ...(verdict._tag === "Blocked" && { approved: later({ type: "approval", entry }) }),
          concluded: (last) => later({ type: "command", entry, command: commandIn(event), outcome: endingOf(last) })
        })
      )
    }

    return Context.make(Covenant, {
      check: (request) =>
        logged({
          ask: () => covenant.check(request),
          asFailure: (error) => error,
          log: (verdict) => logCheck(request, verdict)
        })
    }).pipe(
      Context.add(Memory, {
        search: (request) =>
          logged({
            ask: () => memory.search(request),
            asFailure: unavailable,
            log: (result) => {
              const hiding = hidingAt(findRoots(request.root))
              return append(request.root, {
                type: "search",
                request: withMasks(storedSearch(request), hiding),
                outcome: mapStrings(storedSearchResult(result), hiding.mask)
              })
            }
          })
      })
    )
  })
