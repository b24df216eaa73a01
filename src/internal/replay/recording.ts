// The two services, each holding an outcome back until it is in the log.
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import { isAbsolute } from "node:path"
import { Covenant, type Request } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { Unjudged, type Verdict } from "../../Verdict.js"
import { whenApproved } from "../verbs/approval.js"
import { crashed, unavailable } from "../verbs/failures.js"
import { overdueRefusal } from "../verbs/hostDeadline.js"
import type { ReplayLogError } from "./error.js"
import type { Event, Roots } from "./format.js"
import type { RecordingOptions } from "./options.js"
import { redactRequest } from "./redact/request.js"
import { makeRuleLoader } from "./redact/rules.js"
import { redactVerdict } from "./redact/verdict.js"
import { rootsOf } from "./roots.js"
import { storedCheck, storedSearch, storedSearchResult, storedVerdict } from "./stored.js"
import type { Writer } from "./writer.js"

const unrecorded = ({ reason }: ReplayLogError): Unjudged => new Unjudged({ kind: "Spawn", reason })

const interrupted = (): Unjudged =>
  new Unjudged({ kind: "Signal", reason: "the call was interrupted before its answer" })

/** Roots only label an entry and decide no verdict, so a burst of calls can share one look-up. */
const makeRootFinder = (): ((root: string) => Roots) => {
  let last: { root: string; roots: Roots; until: number } | undefined
  return (root) => {
    const now = performance.now()
    if (last?.root !== root || now > last.until || !isAbsolute(root))
      last = { root, roots: rootsOf(root), until: now + 100 }
    return last.roots
  }
}

interface Call<A, E> {
  readonly ask: () => Effect.Effect<A, E>
  readonly asFailure: (error: Unjudged) => E
  readonly log: (outcome: A | E) => Effect.Effect<unknown, ReplayLogError>
}

/** However the call ends, it leaves one entry. An interruption stays one, and a defect becomes a failure. */
const logged = <A, E>({ ask, asFailure, log }: Call<A, E>): Effect.Effect<A, E> => {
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
    const [findRoots, loadRules] = [makeRootFinder(), makeRuleLoader()]
    const redact = options.redact?.length ? [...options.redact] : undefined
    const append = (root: string, event: Event) => writer.append(event, { roots: findRoots(root) })

    const checkEvent = (given: Request, verdict: Verdict): Event => {
      const event = { type: "check", request: storedCheck(given), outcome: storedVerdict(verdict) } as const
      if (redact === undefined) return event
      const roots = findRoots(given.repoRoot)
      const request = redactRequest(event.request, redact, roots)
      return { type: "check", request, outcome: redactVerdict(event.outcome, request, roots, loadRules) }
    }

    const logCheck = (request: Request, verdict: Verdict) => {
      const root = request.repoRoot
      const appended = append(root, checkEvent(request, verdict))
      if (verdict._tag !== "Blocked") return appended
      return Effect.map(appended, (entry) => {
        const approval = Effect.suspend(() => append(root, { type: "approval", entry }))
        whenApproved(verdict, Effect.asVoid(Effect.mapError(approval, unrecorded)))
      })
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
            log: (result) =>
              append(request.root, {
                type: "search",
                request: storedSearch(request),
                outcome: storedSearchResult(result)
              })
          })
      })
    )
  })
