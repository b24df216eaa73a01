// A root shows up inside paths, commands and reasons. This finds it there.
import { realpathSync } from "node:fs"
import { resolve } from "node:path"
import { isObject } from "../core/values.js"
import type { Roots } from "./format.js"

export const rootsOf = (root: string): Roots => {
  const given = resolve(root)
  try {
    const real = realpathSync.native(given)
    return real === given ? [real] : [real, given]
  } catch {
    // A root that cannot be entered is the engine's to report.
    return [given]
  }
}

const asPattern = (text: string): string => text.replace(/[\\^$*+?.()|[\]{}]/g, "\\$&")

/** Replaces the roots where they are whole paths: `/app` is in neither `src/app` nor `/apple`. */
export const replacing = (roots: ReadonlyArray<string>, replacement: string): ((text: string) => string) => {
  const longestFirst = roots.filter((root) => root !== "/").sort((a, b) => b.length - a.length)
  const mention = new RegExp(`(?<![\\w.])(?:${longestFirst.map(asPattern).join("|")})(?![\\w-]|\\.\\w)`, "g")
  return (text) => (longestFirst.some((root) => text.includes(root)) ? text.replace(mention, () => replacement) : text)
}

/** Copies a JSON value, keeping the order of its keys and any `__proto__` among them. */
export const mapStrings = <A>(json: A, change: (text: string) => string): A => {
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") return change(value)
    if (Array.isArray(value)) return value.map(visit)
    if (!isObject(value)) return value
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, visit(inner)]))
  }
  return visit(json) as A
}

/** What was recorded under one root, as it would read under another. Under the same root it is untouched. */
export const relocate = <A>(json: A, from: Roots, [to]: Roots): A =>
  from[0] === to ? json : mapStrings(json, replacing(from, to))
