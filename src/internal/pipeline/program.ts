// Converts a pipeline's definition to the simpler form that is run.
import * as Arr from "effect/Array"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { digest } from "../replay/digest.js"
import { type Node, timeSpan } from "./definition.js"

export interface CallNode {
  readonly type: "CallCapability"
  readonly name: string
  readonly args: Readonly<Record<string, string | { readonly from: string }>>
  readonly safeToRepeat?: boolean | undefined
}

export interface LoopNode {
  readonly type: "Loop"
  readonly maxIterations: number
  readonly timeoutMs?: number
  readonly body: NormalPipeline
}

/**
 * The normal form of a pipeline. Logs hold its hash, so changing its shape would make every saved run impossible to
 * resume.
 */
export type NormalPipeline = ReadonlyArray<Extract<Node, { type: "Step" | "Suspend" }> | CallNode | LoopNode>

const secondsOf = (timeout: number | string): number => {
  if (typeof timeout === "number") return timeout
  const [, days = 0, hours, minutes, seconds] = timeSpan.exec(timeout)!
  return ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)
}

export const asValue = (json: unknown): string => (typeof json === "string" ? json : JSON.stringify(json))

export const normalise = (nodes: Node | ReadonlyArray<Node>): NormalPipeline =>
  Arr.ensure(nodes).flatMap((node): NormalPipeline => {
    switch (node.type) {
      case "Pipeline":
        return normalise(node.steps)
      case "CallCapability": {
        const args = Record.map(node.args ?? {}, (arg) => (Predicate.hasProperty(arg, "from") ? arg : asValue(arg)))
        return [{ ...node, args }]
      }
      case "Loop":
        return [{ ...node, body: normalise(node.body) }]
      case "LoopUntil": {
        const timeoutMs = Math.min(secondsOf(node.timeout) * 1000, Number.MAX_SAFE_INTEGER)
        return [{ type: "Loop", maxIterations: node.maxIterations, timeoutMs, body: normalise(node.body) }]
      }
      default:
        return [node]
    }
  })

const unmarked = (program: NormalPipeline): NormalPipeline =>
  program.map((node) => {
    if (node.type === "Loop") return { ...node, body: unmarked(node.body) }
    return node.type === "CallCapability" ? { ...node, safeToRepeat: undefined } : node
  })

/**
 * Hashes the pipeline without `safeToRepeat`, so that a user can add that to an interrupted step and then resume the
 * run.
 */
export const identityOf = (program: NormalPipeline, roots: ReadonlyArray<string>): string =>
  digest(unmarked(program), roots)
