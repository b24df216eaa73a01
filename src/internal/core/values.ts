import { ensure } from "./fault.js"

export type Fields = Readonly<Record<string, unknown>>

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value)

export const isArray = (value: unknown): value is ReadonlyArray<unknown> => Array.isArray(value)

export const isString = (value: unknown): value is string => typeof value === "string"

export const isName = (value: unknown): value is string => isString(value) && value !== ""

export const hasText = (value: unknown): value is string => isString(value) && /\S/.test(value)

export const isStrings = (value: unknown): value is ReadonlyArray<string> => isArray(value) && value.every(isString)

/** Looks up a key that a user wrote. Inherited properties such as `constructor` are not found. */
export const own = <A>(table: Readonly<Record<string, A>>, key: string): A | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined

export const strayKey = (fields: Fields, known: ReadonlyArray<string>): string | undefined =>
  Object.keys(fields).find((key) => !known.includes(key))

export const ensureKeys = (fields: Fields, known: ReadonlyArray<string>, place: string): void => {
  const key = strayKey(fields, known)
  ensure(key === undefined, `unknown key '${key}' in ${place}`)
}

/** Makes an object whose keys stay in the given order. A plain object would list integer-like keys first. */
export const inWrittenOrder = (entries: ReadonlyArray<readonly [string, unknown]>): Fields => {
  const fields = Object.fromEntries(entries)
  const keys = [...new Set(entries.map(([key]) => key))]
  return Object.keys(fields).every((key, i) => key === keys[i]) ? fields : new Proxy(fields, { ownKeys: () => keys })
}

export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, "")

export const unlessThrown = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch {
    // The error is dropped because each caller reports the failure in its own words.
    return undefined
  }
}
