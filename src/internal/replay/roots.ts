// Finds the project's root inside paths, commands and reasons, so that a log can be replayed under another root.
import { realpathSync } from "node:fs"
import { resolve } from "node:path"
import { mapStrings } from "../core/json.js"
import { escapeRegExp } from "../core/text.js"
import type { Roots } from "./format.js"

export const rootsOf = (root: string): Roots => {
  const given = resolve(root)
  try {
    const real = realpathSync.native(given)
    return real === given ? [real] : [real, given]
  } catch {
    // If the root cannot be entered, the engine reports that.
    return [given]
  }
}

/** Makes a function that replaces each mention of a root. The root `/app` is not found in `src/app` or `/apple`. */
export const replacing = (roots: ReadonlyArray<string>, replacement: string): ((text: string) => string) => {
  const longestFirst = roots.filter((root) => root !== "/").sort((a, b) => b.length - a.length)
  const mention = (): RegExp =>
    new RegExp(`(?<![\\w.])(?:${longestFirst.map(escapeRegExp).join("|")})(?![\\w-]|\\.\\w)`, "g")
  return (text) =>
    longestFirst.some((root) => text.includes(root)) ? text.replace(mention(), () => replacement) : text
}

/** Rewrites a value that was recorded under one root as it would read under another. */
export const relocate = <A>(json: A, from: Roots, [to]: Roots): A =>
  from[0] === to ? json : mapStrings(json, replacing(from, to))
