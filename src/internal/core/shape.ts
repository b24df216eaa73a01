// Checks the shape of a value without copying it. Decoding with a schema would cost as much as a whole judgment.
import { type Fields, isArray, isObject, isString, own, strayKey } from "./values.js"

/** Returns `undefined` if the value fits. Otherwise it says where and what the fault is, as in `.name: is missing`. */
export type Shape = (value: unknown) => string | undefined

const longestValue = 100

const shown = (value: unknown): string => {
  if (isString(value)) return JSON.stringify(value.slice(0, longestValue))
  if (typeof value === "object" && value !== null) return isArray(value) ? "an array" : "an object"
  return String(value).slice(0, longestValue)
}

const alternatives = (words: ReadonlyArray<string>): string => words.map((word) => `"${word}"`).join(" | ")

export const expecting =
  (what: string, fits: (value: unknown) => boolean): Shape =>
  (value) =>
    fits(value) ? undefined : `: Expected ${what}, actual ${shown(value)}`

export const text: Shape = expecting("string", isString)

export const boolean: Shape = expecting("boolean", (value) => typeof value === "boolean")

export const anyObject: Shape = expecting("an object", isObject)

export const oneOf = (...words: ReadonlyArray<string>): Shape =>
  expecting(alternatives(words), (value) => isString(value) && words.includes(value))

export const optional =
  (shape: Shape): Shape =>
  (value) =>
    value === undefined ? undefined : shape(value)

/** Adds a condition to a shape. `holds` is called only with a value that already has the shape. */
export const refined =
  <A>(shape: Shape, holds: (value: A) => boolean, complaint: string): Shape =>
  (value) =>
    shape(value) ?? (holds(value as A) ? undefined : complaint)

const anyArray = expecting("an array", isArray)

export const arrayOf =
  (element: Shape): Shape =>
  (value) => {
    if (!isArray(value)) return anyArray(value)
    const index = value.findIndex((each) => element(each) !== undefined)
    return index < 0 ? undefined : `[${index}]${element(value[index])}`
  }

/** Accepts an object with these fields, and allows others. */
export const having = (fields: Readonly<Record<string, Shape>>): Shape => {
  const entries = Object.entries(fields)
  return (value) => {
    if (!isObject(value)) return anyObject(value)
    for (const [key, shape] of entries) {
      const complaint = shape(value[key])
      if (complaint !== undefined) return key in value ? `.${key}${complaint}` : `.${key}: is missing`
    }
    return undefined
  }
}

/** Accepts an object with these fields, and refuses others. */
export const exactly = (fields: Readonly<Record<string, Shape>>): Shape => {
  const [known, hasFields] = [Object.keys(fields), having(fields)]
  return (value) => {
    const stray = isObject(value) ? strayKey(value, known) : undefined
    return stray === undefined ? hasFields(value) : `.${stray}: is unexpected, expected: ${alternatives(known)}`
  }
}

/** Accepts an object that has the shape which its `kind` field selects. */
export const byKind = (members: Readonly<Record<string, Shape>>): Shape => {
  const hasKind = having({ kind: oneOf(...Object.keys(members)) })
  return (value) => hasKind(value) ?? own(members, (value as Fields).kind as string)!(value)
}
