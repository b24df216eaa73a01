import { maxBytes, maxNesting, pastSizeLimit } from "./limits.js"
import { NoAnswer } from "./outcome.js"

export const pathText = (root: string, path: ReadonlyArray<PropertyKey>): string =>
  root + path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("")

const utf8 = new TextEncoder()

export const toBytes = (data: string | Uint8Array): Uint8Array => (typeof data === "string" ? utf8.encode(data) : data)

export const nestedTooDeep = (what: string): NoAnswer =>
  new NoAnswer("TooLarge", `${what} is nested deeper than the limit of ${maxNesting} levels`)

export const isTooDeep = (json: unknown, depth: number = 1): boolean =>
  typeof json === "object" &&
  json !== null &&
  (depth > maxNesting || Object.values(json).some((member) => isTooDeep(member, depth + 1)))

/** A lower bound, which is exact for the long texts that could reach the limit. */
export const sizeOf = (data: string | Uint8Array): number =>
  data.length > 65_536 && data.length <= maxBytes ? toBytes(data).length : data.length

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

/**
 * The value as a trip through JSON would leave it, without the cost of one, and safe from later changes to the
 * original. The first part that JSON would alter, or that passes a limit, gives a `NoAnswer` with its place.
 * A part that `isShared` vouches for is neither copied nor counted.
 */
export const copyJson = (root: string, json: unknown, isShared?: (part: object) => boolean): unknown => {
  const path: Array<PropertyKey> = []
  const ancestors: Array<object> = []
  let size = 0

  const refuse = (what: string): never => {
    throw new NoAnswer("InvalidInput", `${pathText(root, path)} is ${what}, which JSON cannot carry`)
  }

  const copyAt = (key: PropertyKey, value: unknown): unknown => {
    path.push(key)
    const copied = copy(value)
    path.pop()
    return copied
  }

  const copyMembers = (container: object): unknown => {
    if (Array.isArray(container)) {
      // Not `map`, which skips holes.
      const elements: Array<unknown> = []
      for (let i = 0; i < container.length; i++) elements.push(copyAt(i, container[i]))
      return elements
    }
    let fields: Record<string, unknown> = {}
    for (const key of Object.keys(container)) {
      const value = (container as typeof fields)[key]
      if (value === undefined) continue
      size += key.length + 3
      // Assigning to `__proto__` would set the prototype.
      if (key === "__proto__") fields = { ...fields, [key]: copyAt(key, value) }
      else fields[key] = copyAt(key, value)
    }
    return fields
  }

  const copy = (value: unknown): unknown => {
    size += typeof value === "string" ? sizeOf(value) + 2 : 2
    if (size > maxBytes) throw new NoAnswer("TooLarge", pastSizeLimit(root))
    if (typeof value === "string" || typeof value === "boolean" || value === null) return value
    if (typeof value === "number" && Number.isFinite(value) && !Object.is(value, -0)) return value
    if (typeof value !== "object" || !(Array.isArray(value) || isPlain(value))) return refuse(describe(value))
    if (isShared?.(value)) return value
    if (ancestors.includes(value)) return refuse("a cycle")
    if (ancestors.push(value) > maxNesting) throw nestedTooDeep(pathText(root, path.slice(0, 4)))
    const copied = copyMembers(value)
    ancestors.pop()
    return copied
  }

  try {
    return copy(json)
  } catch (error) {
    if (error instanceof NoAnswer) return error
    throw error
  }
}
