// Runs one call of a capability. If an earlier run logged its outcome, that is reused. Otherwise the call is judged,
// its intent is logged, it acts, and its result is logged.
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { Unjudged } from "../../Verdict.js"
import type { LogEvent, Status, StepFailure } from "../replay/format.js"
import { holdsPlaceholder } from "../replay/redact/secrets.js"
import type { Invocation, Operation, Values } from "./capability.js"
import { keysRead, whyNotValues } from "./compile.js"
import { asStepFailure } from "./failure.js"
import type { Journal } from "./journal.js"
import type { CallNode } from "./program.js"

export interface Halt {
  readonly status: Exclude<Status, "Succeeded">
  readonly reason: string
  /** Text to report after the reason. It is not logged, so that resuming a stuck run does not change the log's hash. */
  readonly advice?: string
}

export interface PipelineStep<R> {
  readonly number: number
  readonly node: CallNode
  readonly operation: Operation<R>
  readonly journal: Journal
  readonly setting: Omit<Invocation, "args">
  readonly retryFailed: boolean
  /** Runs when the step starts in this process. */
  readonly announce: Effect.Effect<void>
}

type StepOutcome = { readonly values: Values } | StepFailure

const haltOn = ({ status, error }: StepFailure): Halt => ({ status, reason: error })

const markIt = 'mark it "safeToRepeat": true to run it again'

export const recordOrHalt = (journal: Journal, event: LogEvent): Effect.Effect<void, Halt> =>
  Effect.mapError(journal.record(event), ({ reason }) => ({ status: "Unjudged", reason }))

const checkResult = <R>({ name, results = [] }: Operation<R>, values: Values): Effect.Effect<Values, string> => {
  const problem = whyNotValues(`the result of ${name}`, values)
  if (problem !== undefined) return Effect.fail(problem)
  const missing = results.find((key) => !Object.hasOwn(values, key))
  return missing === undefined ? Effect.succeed({ ...values }) : Effect.fail(`the result of ${name} lacks ${missing}`)
}

const whyNotBound = <R>({
  node,
  operation,
  journal,
  setting: { inputs, values }
}: PipelineStep<R>): string | undefined => {
  const read = keysRead(node, operation)
  const unbound = read.find((key) => !Object.hasOwn(values, key))
  if (unbound !== undefined) return `no step that ran has returned ${unbound}`
  const isUsed = (key: string): boolean => read.includes(key) || JSON.stringify(node.args).includes(`VALUE_${key}`)
  const garbled = Object.keys(values).find(
    (key) => isUsed(key) && values[key] !== inputs[key] && values[key]!.includes("\uFFFD")
  )
  if (garbled)
    return `${garbled} holds U+FFFD in place of bytes that were not UTF-8; convert them, or pass them in a file`
  const lost = journal.isResumed && Object.keys(values).find((key) => isUsed(key) && holdsPlaceholder(values[key]))
  return lost ? `${lost} was kept out of the log, so the run cannot be resumed from here` : undefined
}

const perform = Effect.fnUntraced(function* <R>(step: PipelineStep<R>) {
  const { number, node, operation, journal, setting } = step
  const place = { step: number, name: node.name }
  yield* step.announce
  const unbound = whyNotBound(step)
  if (unbound !== undefined) return yield* Effect.fail<Halt>({ status: "Failed", reason: unbound })
  const args = Record.map(node.args, (arg) => (typeof arg === "string" ? arg : setting.values[arg.from]!))
  const refusal = operation.whyNot?.(args)
  if (refusal !== undefined) return yield* Effect.fail<Halt>({ status: "Failed", reason: refusal })
  const action = yield* Effect.mapError(asStepFailure(operation.prepare({ ...setting, args })), haltOn)

  // The intent is logged inside the transaction. If the transaction cannot begin, the step then counts as not started.
  let hasStarted = false
  const acting = Effect.gen(function* () {
    yield* Effect.mapError(
      recordOrHalt(journal, { type: "intent", ...place, args }),
      ({ reason }) => new Unjudged({ kind: "Spawn", reason })
    )
    hasStarted = true
    return yield* action
  })
  const enclosed = operation.enclose?.({ ...setting, args }, acting) ?? acting
  return yield* Effect.uninterruptibleMask((restore) =>
    Effect.gen(function* () {
      const outcome: StepOutcome = yield* Effect.match(
        asStepFailure(Effect.flatMap(restore(enclosed), (values) => checkResult(operation, values))),
        { onSuccess: (values) => ({ values }), onFailure: (failure) => failure }
      )
      if (hasStarted) yield* recordOrHalt(journal, { type: "result", ...place, outcome })
      return "error" in outcome ? yield* Effect.fail(haltOn(outcome)) : outcome.values
    })
  )
})

/** Returns how the earlier run's last attempt at this step ended, or `undefined` if it made none. */
const recallAttempts = (journal: Journal, step: number): StepOutcome | "cut off" | undefined => {
  let latest: StepOutcome | "cut off" | undefined
  while (journal.recall("intent", step)) latest = journal.recall("result", step)?.outcome ?? "cut off"
  return latest
}

/**
 * Stops at a step that was cut off. An empty transaction first judges whatever the killed one left behind, because a
 * person must hear of that before going on.
 */
const haltAsInterrupted = <R>({ node, operation, setting }: PipelineStep<R>): Effect.Effect<never, Halt, R> => {
  const reason = `${node.name} was interrupted, and may or may not have acted; ${markIt}`
  const leftovers = operation.enclose?.({ ...setting, args: {} }, Effect.succeed({})) ?? Effect.void
  return Effect.matchEffect(asStepFailure<unknown, R>(leftovers), {
    onSuccess: () => Effect.fail<Halt>({ status: "Interrupted", reason }),
    onFailure: ({ error }) => Effect.fail<Halt>({ status: "Interrupted", reason, advice: error })
  })
}

export const takeStep = <R>(step: PipelineStep<R>): Effect.Effect<Values, Halt, R> =>
  Effect.suspend(() => {
    const earlier = recallAttempts(step.journal, step.number)
    const isSafeToRepeat = step.node.safeToRepeat ?? step.operation.safeToRepeat
    if (earlier === undefined) return perform(step)
    if (earlier === "cut off") return isSafeToRepeat ? perform(step) : haltAsInterrupted(step)
    if ("values" in earlier) return Effect.succeed(earlier.values)
    if (!step.retryFailed) return Effect.fail(haltOn(earlier))
    return isSafeToRepeat ? perform(step) : Effect.fail({ ...haltOn(earlier), advice: `it was not retried; ${markIt}` })
  })
