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

/**
 * Estimates the size in bytes, and never overestimates it. Encoding takes time, so only a text that is long enough to
 * matter for the size limit is measured exactly.
 */
export const sizeOf = (data: string | Uint8Array): number =>
  data.length > 65_536 && data.length <= maxBytes ? toBytes(data).length : data.length

// The prototype is not compared with `Object.prototype`, because an object from another realm has a different one.
const isPlain = (value: object): boolean => {
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

/**
 * Applies `change` to every string in a JSON value, including the keys. A part in which nothing changes is returned
 * without being copied. Class instances are left alone.
 */
export const mapStrings = <A>(json: A, change: (text: string) => string): A => {
  if (typeof json === "string") return change(json) as A
  if (typeof json !== "object" || json === null) return json
  if (!Array.isArray(json) && !isPlain(json)) return json
  const keys = Array.isArray(json) ? [] : Object.keys(json)
  const values: Array<unknown> = Array.isArray(json) ? json.slice() : Object.values(json)
  let isSame = true
  for (let index = 0; index < values.length; index++) {
    const key = keys[index]
    const value = values[index]
    if (key !== undefined) keys[index] = change(key)
    values[index] = mapStrings(value, change)
    isSame &&= keys[index] === key && Object.is(values[index], value)
  }
  if (isSame) return json
  return (Array.isArray(json) ? values : Object.fromEntries(keys.map((key, index) => [key, values[index]]))) as A
}

const describe = (value: unknown): string => {
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(value)
  if (typeof value === "object") return `an instance of ${value?.constructor?.name}`
  return value === undefined ? "undefined" : `a ${typeof value}`
}

/**
 * Makes a deep copy that equals `JSON.parse(JSON.stringify(json))`, but faster. If JSON would alter some part, or a
 * limit is passed, the result is a `NoAnswer` that says where. A part for which `isShared` returns true is not copied,
 * and does not count towards the size limit.
 */
export const copyJson = (root: string, json: unknown, isShared?: (part: object) => boolean): unknown => {
  const path: Array<PropertyKey> = []
  const ancestors: Array<object> = []
  let size = 0

  const refuse = (what: string): never => {
    throw new NoAnswer("InvalidInput", `${pathText(root, path)} is ${what}, which JSON cannot carry`)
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

    const isList = Array.isArray(value)
    const keys = isList ? [] : Object.keys(value)
    let copied = (isList ? [] : {}) as Record<PropertyKey, unknown>
    // An array is read by its indices, so that a hole in a sparse one is refused.
    for (let index = 0; index < (isList ? value : keys).length; index++) {
      const key = keys[index] ?? index
      const member = (value as typeof copied)[key]
      if (member === undefined && !isList) continue
      if (typeof key === "string") size += key.length + 3
      path.push(key)
      // Assigning to `__proto__` would set the prototype.
      if (key === "__proto__") copied = { ...copied, [key]: null }
      copied[key] = copy(member)
      path.pop()
    }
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
