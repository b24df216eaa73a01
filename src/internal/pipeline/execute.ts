// Runs a program. Resuming is the same walk, with each outcome taken from the journal for as long as it has one.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import type { Event, StepFailure, Status } from "../replay/format.js"
import type { Invocation, Operation, Services, Values } from "./capability.js"
import { keysRead, type Registry, whyNotValues } from "./compile.js"
import { attempt } from "./failure.js"
import type { Journal } from "./journal.js"
import type { CallNode, LoopNode, Program } from "./program.js"

interface Halt {
  readonly status: Exclude<Status, "Succeeded">
  readonly reason: string
}

export interface Ending {
  readonly status: Status
  readonly currentNode: string
  readonly executedNodeCount: number
  readonly output: Values
  readonly reason?: string | undefined
}

const haltOn = ({ status, error }: StepFailure): Halt => ({ status, reason: error })

const checkResult = <R>({ name, results = [] }: Operation<R>, values: Values): Either.Either<Values, string> => {
  const problem = whyNotValues(`the result of ${name}`, values)
  if (problem !== undefined) return Either.left(problem)
  const missing = results.find((key) => !Object.hasOwn(values, key))
  return missing === undefined ? Either.right({ ...values }) : Either.left(`the result of ${name} lacks ${missing}`)
}

export const execute = <R>(
  program: Program,
  registry: Registry<R>,
  journal: Journal,
  { inputs, options }: Pick<Invocation, "inputs" | "options">
): Effect.Effect<Ending, never, R | Services> =>
  Effect.gen(function* () {
    let step = 0
    let name = "start"
    let output = inputs
    let values = inputs

    const record = (event: Event): Effect.Effect<void, Halt> =>
      Effect.mapError(journal.record(event), ({ reason }) => ({ status: "Unjudged", reason }))

    const perform = Effect.fnUntraced(function* (node: CallNode, operation: Operation<R | Services>) {
      const unbound = keysRead(node, operation).find((key) => !Object.hasOwn(values, key))
      if (unbound !== undefined) {
        return yield* Effect.fail<Halt>({ status: "Failed", reason: `no step that ran has given ${unbound}` })
      }
      const args = Record.map(node.args, (arg) => (typeof arg === "string" ? arg : values[arg.from]!))
      const refusal = operation.whyNot?.(args)
      if (refusal !== undefined) return yield* Effect.fail<Halt>({ status: "Failed", reason: refusal })
      const invocation = { args, inputs, values, options, log: journal.writer.realPath }
      const action = yield* Effect.mapError(attempt(operation.prepare(invocation)), haltOn)
      yield* record({ type: "intent", step, name, args })
      return yield* Effect.uninterruptibleMask((restore) =>
        attempt(Effect.flatMap(restore(action), (result) => checkResult(operation, result))).pipe(
          Effect.map((result) => ({ values: result })),
          Effect.merge,
          Effect.tap((outcome) => record({ type: "result", step, name, outcome }))
        )
      )
    })

    const call = Effect.fnUntraced(function* (node: CallNode) {
      const operation = registry.get(node.name)!
      let wasStarted = false
      while (journal.recall("intent", step)) wasStarted = true
      const finished = journal.recall("result", step)?.outcome
      if (wasStarted && !finished && !(node.safeToRepeat ?? operation.safeToRepeat)) {
        const reason = `${name} was interrupted, and may or may not have acted; mark it "safeToRepeat": true to run it again`
        return yield* Effect.fail<Halt>({ status: "Interrupted", reason })
      }
      const outcome = finished ?? (yield* perform(node, operation))
      if ("error" in outcome) return yield* Effect.fail(haltOn(outcome))
      output = outcome.values
      // A key that a provider starts to return must not take the place of an input.
      values = { ...values, ...Record.filter(output, (_, key) => operation.results?.includes(key) ?? false) }
    })

    const hasTimedOut = Effect.fnUntraced(function* (timeoutMs: number) {
      const earlier = journal.recall("iteration", step)
      if (earlier !== undefined) return earlier.timedOut
      const timedOut = (yield* journal.elapsedMs) >= timeoutMs
      yield* record({ type: "iteration", step, timedOut })
      return timedOut
    })

    const loop = Effect.fnUntraced(function* ({ maxIterations, timeoutMs, body }: LoopNode) {
      for (let done = 0; done < maxIterations && body.length > 0; done++) {
        if (timeoutMs !== undefined && (yield* hasTimedOut(timeoutMs))) return
        yield* walk(body)
      }
    })

    const walk: (nodes: Program) => Effect.Effect<void, Halt, R | Services> = Effect.fnUntraced(function* (nodes) {
      for (const node of nodes) {
        if (node.type === "Loop") {
          yield* loop(node)
          continue
        }
        step++
        name = node.type === "Suspend" ? "suspend" : node.name
        if (node.type === "CallCapability") yield* call(node)
        else if (node.type === "Step") {
          if (!journal.recall("step", step)) yield* record({ type: "step", step, name })
        } else if (!journal.recall("end", step)) yield* Effect.fail<Halt>({ status: "Suspended", reason: node.reason })
      }
    })

    const reached = yield* Effect.merge(Effect.as(walk(program), { status: "Succeeded" as const }))
    const ending = yield* Effect.match(record({ type: "end", step, name, ...reached }), {
      onSuccess: () => reached,
      // A success or a suspension counts only once it is logged. A failure is the more useful thing to report.
      onFailure: (unlogged) => (reached.status === "Succeeded" || reached.status === "Suspended" ? unlogged : reached)
    })
    return {
      ...ending,
      currentNode: name,
      executedNodeCount: step,
      output: ending.status === "Succeeded" ? output : {}
    }
  })
