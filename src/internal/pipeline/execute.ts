// Runs a pipeline. A resumed run walks the same nodes, and takes each outcome from the journal until that has no more.
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import type { LogEvent, Status } from "../replay/format.js"
import type { Invocation, Services, Values } from "./capability.js"
import type { OperationsByName } from "./compile.js"
import type { Journal } from "./journal.js"
import type { CallNode, LoopNode, NormalPipeline } from "./program.js"
import { type Halt, recordOrHalt, takeStep } from "./step.js"

export interface RunEnding {
  readonly status: Status
  readonly currentNode: string
  readonly executedNodeCount: number
  readonly output: Values
  readonly reason?: string | undefined
}

/**
 * Reports that a step has started or ended. Steps that a resumed run takes from its log are not reported.
 *
 * @since 0.1.0
 * @category models
 */
export interface Progress {
  /** The number of nodes executed so far, including this one. */
  readonly step: number
  readonly name: string
  readonly status: "Started" | Status
}

interface ExecuteOptions extends Omit<Invocation, "args" | "values" | "log"> {
  readonly retryFailed: boolean
  readonly onProgress: (progress: Progress) => Effect.Effect<void>
}

type Reached = Halt | { readonly status: "Succeeded"; readonly reason?: undefined; readonly advice?: undefined }

export const execute = <R>(
  program: NormalPipeline,
  registry: OperationsByName<R>,
  journal: Journal,
  { retryFailed, onProgress, ...given }: ExecuteOptions
): Effect.Effect<RunEnding, never, R | Services> =>
  Effect.gen(function* () {
    let step = 0
    let name = "start"
    let output = given.inputs
    let values = given.inputs

    const record = (event: LogEvent) => recordOrHalt(journal, event)
    const report = (status: Progress["status"]) => Effect.suspend(() => onProgress({ step, name, status }))

    const call = Effect.fnUntraced(function* (node: CallNode) {
      const operation = registry.get(node.name)!
      const setting = { ...given, values, log: journal.writer.realPath }
      let isLive = false
      const announce = Effect.suspend(() => {
        isLive = true
        return report("Started")
      })
      output = yield* takeStep({ number: step, node, operation, journal, setting, retryFailed, announce })
      if (isLive) yield* report("Succeeded")
      // Only declared results are kept. Otherwise a key that a provider newly returns could overwrite an input.
      values = { ...values, ...Record.filter(output, (_, key) => operation.results?.includes(key) ?? false) }
    })

    const mark = Effect.fnUntraced(function* () {
      if (journal.recall("step", step)) return
      yield* record({ type: "step", step, name })
      yield* report("Succeeded")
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

    const walk: (nodes: NormalPipeline) => Effect.Effect<void, Halt, R | Services> = Effect.fnUntraced(
      function* (nodes) {
        for (const node of nodes) {
          if (node.type === "Loop") {
            yield* loop(node)
            continue
          }
          step++
          name = node.type === "Suspend" ? "suspend" : node.name
          if (node.type === "CallCapability") yield* call(node)
          else if (node.type === "Step") yield* mark()
          else if (!journal.recall("end", step)) yield* Effect.fail<Halt>({ status: "Suspended", reason: node.reason })
        }
      }
    )

    const reached = yield* Effect.match(walk(program), {
      onSuccess: (): Reached => ({ status: "Succeeded" }),
      onFailure: (halt) => halt
    })
    const end = { type: "end", step, name, status: reached.status, reason: reached.reason } as const
    const { status, reason, advice } = yield* Effect.match(record(end), {
      onSuccess: () => reached,
      // A success or a suspension counts only if it was logged. If the run had already failed, that failure is
      // reported.
      onFailure: (unlogged) => (reached.status === "Succeeded" || reached.status === "Suspended" ? unlogged : reached)
    })
    const place = { currentNode: name, executedNodeCount: step }
    if (status === "Succeeded") return { status, ...place, output }
    yield* report(status)
    return { status, reason: advice === undefined ? reason : `${reason}; ${advice}`, ...place, output: {} }
  })
