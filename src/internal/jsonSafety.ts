import { Unjudged } from "../Verdict.js"
import { maxBytes, maxNesting, pastSizeLimit } from "./limits.js"

export const pathText = (root: string, path: ReadonlyArray<PropertyKey>): string =>
  root + path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("")

// By shape and not by identity, so that an object from another realm counts.
const isPlain = (value: object): boolean => {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

const describe = (value: unknown): string => {
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(value)
  if (typeof value === "object") return `an instance of ${value?.constructor?.name}`
  return value === undefined ? "undefined" : `a ${typeof value}`
}

/** Refuses, by its place, the first value that JSON would change or that passes a limit. */
export const checkJsonSafety = (root: string, json: unknown): Unjudged | undefined => {
  const path: Array<PropertyKey> = []
  const ancestors: Array<object> = []
  // A lower bound on the encoded size: it stops a huge or much-shared value before it is encoded.
  let size = 0

  const refuse = (what: string): Unjudged =>
    new Unjudged({ kind: "InvalidInput", reason: `${pathText(root, path)} is ${what}, which JSON cannot carry` })

  const visitAt = (key: PropertyKey, value: unknown): Unjudged | undefined => {
    path.push(key)
    const problem = visit(value)
    path.pop()
    return problem
  }

  const visitMembers = (container: object): Unjudged | undefined => {
    let problem: Unjudged | undefined
    if (Array.isArray(container)) {
      for (let i = 0; i < container.length && !problem; i++) problem = visitAt(i, container[i])
      return problem
    }
    for (const [key, value] of Object.entries(container)) {
      if (value === undefined) continue
      size += key.length + 3
      if ((problem = visitAt(key, value))) break
    }
    return problem
  }

  const visit = (value: unknown): Unjudged | undefined => {
    size += typeof value === "string" ? value.length + 2 : 2
    if (size > maxBytes) return new Unjudged({ kind: "TooLarge", reason: pastSizeLimit(root) })
    if (typeof value === "string" || typeof value === "boolean" || value === null) return undefined
    if (typeof value === "number" && Number.isFinite(value) && !Object.is(value, -0)) return undefined
    if (typeof value !== "object" || !(Array.isArray(value) || isPlain(value))) return refuse(describe(value))
    if (ancestors.includes(value)) return refuse("a cycle")
    if (ancestors.push(value) > maxNesting) {
      const reason = `${pathText(root, path.slice(0, 4))} is nested deeper than the limit of ${maxNesting} levels`
      return new Unjudged({ kind: "TooLarge", reason })
    }
    const problem = visitMembers(value)
    ancestors.pop()
    return problem
  }

  return visit(json)
}
