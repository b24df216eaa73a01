// Finds the mistakes that can be refused before the first step runs.
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import { ensure } from "../core/fault.js"
import { type Capability, type Operation, operationOf, type Services, type Values } from "./capability.js"
import { keyPattern, keyRule } from "./documents.js"
import { fileDelete, fileWrite } from "./files.js"
import type { CallNode, NormalPipeline } from "./program.js"
import { changesCheck, memorySearchOperation } from "./queries.js"
import { shellRun } from "./shell.js"

export type OperationsByName<R> = ReadonlyMap<string, Operation<R | Services>>

/** Collects the built-in and the added capabilities, sorted by name. Throws a `Fault` if two have the same name. */
export const registryOf = <R>(added: ReadonlyArray<Capability<R>>): OperationsByName<R> => {
  const all = [fileWrite, fileDelete, shellRun, changesCheck, memorySearchOperation, ...added.map(operationOf)]
  all.sort((a, b) => (a.name < b.name ? -1 : 1))
  const twice = all.find(({ name }, i) => name === all[i + 1]?.name)
  ensure(twice === undefined, `two capabilities are named ${twice?.name}`)
  return new Map(all.map((operation) => [operation.name, operation]))
}

export const whyNotValues = (what: string, values: unknown): string | undefined => {
  if (!Predicate.isRecord(values)) return `${what} must be an object of strings`
  for (const [key, value] of Object.entries(values)) {
    if (!keyPattern.test(key)) return `${what} cannot have the key ${JSON.stringify(key)}: ${keyRule}`
    if (typeof value !== "string") return `${what} must have a string under ${key}`
  }
  return undefined
}

const literalsOf = ({ args }: CallNode): Values => Record.filter(args, Predicate.isString)

export const keysRead = <R>(node: CallNode, { reads }: Operation<R>): ReadonlyArray<string> => [
  ...Object.values(node.args).flatMap((arg) => (typeof arg === "string" ? [] : arg.from)),
  ...(reads?.(literalsOf(node)) ?? [])
]

/** Describes the first call that could not run, given the inputs and the results that earlier nodes declare. */
export const whyNotRunnable = <R>(
  program: NormalPipeline,
  registry: OperationsByName<R>,
  inputs: Values
): string | undefined => {
  const checkCall = (node: CallNode, known: Set<string>): string | undefined => {
    const { name } = node
    const operation = registry.get(name)
    if (operation === undefined) return `there is no capability ${name}; there are ${[...registry.keys()].join(", ")}`
    const { args = [], optionalArgs = [], results = [] } = operation
    const taken = [...args, ...optionalArgs]
    const unknown = Object.keys(node.args).find((key) => !taken.includes(key))
    if (unknown !== undefined) return `${name} has no argument ${unknown}; it takes ${taken.join(", ") || "none"}`
    const missing = args.find((key) => !Object.hasOwn(node.args, key))
    if (missing !== undefined) return `${name} needs the argument ${missing}`
    const refusal = operation.whyNot?.(literalsOf(node))
    if (refusal !== undefined) return refusal
    const unbound = keysRead(node, operation).find((key) => !known.has(key))
    if (unbound !== undefined) {
      return `${name} needs input.${unbound}, which is neither given nor among the results that earlier steps declare`
    }
    for (const key of results) known.add(key)
    return undefined
  }

  const check = (nodes: NormalPipeline, known: Set<string>): string | undefined => {
    for (const node of nodes) {
      let problem: string | undefined
      if (node.type === "CallCapability") problem = checkCall(node, known)
      else if (node.type === "Loop") problem = check(node.body, node.maxIterations > 0 ? known : new Set(known))
      if (problem !== undefined) return problem
    }
    return undefined
  }

  return whyNotValues("the inputs", inputs) ?? check(program, new Set(Object.keys(inputs)))
}
