// Checks the shape of a value in place. A schema would copy it too, and costs as much as a whole judgment.
import { type Fields, isArray, isObject, isString, own, strayKey } from "./values.js"

/** `undefined` for a value that fits, and otherwise the place within it and the complaint, as `.name: is missing`. */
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

export const anyObject: Shape = expecting("an object", isObject)

export const oneOf = (...words: ReadonlyArray<string>): Shape =>
  expecting(alternatives(words), (value) => isString(value) && words.includes(value))

export const optional =
  (shape: Shape): Shape =>
  (value) =>
    value === undefined ? undefined : shape(value)

/** `holds` is asked only of a value that has the shape. */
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

/** An object with these fields, and any others. */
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

/** An object with these fields, and no others. */
export const exactly = (fields: Readonly<Record<string, Shape>>): Shape => {
  const [known, hasFields] = [Object.keys(fields), having(fields)]
  return (value) => {
    const stray = isObject(value) ? strayKey(value, known) : undefined
    return stray === undefined ? hasFields(value) : `.${stray}: is unexpected, expected: ${alternatives(known)}`
  }
}

/** One of several objects, told apart by their `kind`. */
export const byKind = (members: Readonly<Record<string, Shape>>): Shape => {
  const hasKind = having({ kind: oneOf(...Object.keys(members)) })
  return (value) => hasKind(value) ?? own(members, (value as Fields).kind as string)!(value)
}
