// The files whose text is kept out of a log, and what stands in its place.
import { posix } from "node:path"
import { compileGlob } from "../../engine/search/glob.js"
import { digest } from "../digest.js"
import type { Roots } from "../format.js"

export type IsSecret = (path: string) => boolean

const longestPath = 4096

const compile = (globs: ReadonlyArray<string>): IsSecret => {
  const patterns = globs.flatMap((glob) => {
    const bare = glob.normalize().replace(/^(\.\/)+|\/+$/g, "")
    return [compileGlob(`**/${bare}`), compileGlob(`**/${bare}/**`)]
  })
  return (path) => {
    if (path.length > longestPath) return false
    const below = posix.normalize(path.normalize()).replace(/^(\.\.\/|\/)+/, "")
    return patterns.some((pattern) => pattern.test(below))
  }
}

const compiled = new WeakMap<ReadonlyArray<string>, IsSecret>()

/**
 * A glob matches at any depth, and so does all that is below a match. A path may be absolute, or relative to a folder
 * that is not known here, and hiding too much is the lesser mistake. It throws a `Fault` for a malformed glob.
 */
export const secretsOf = (globs: ReadonlyArray<string>): IsSecret => {
  if (!compiled.has(globs)) compiled.set(globs, compile(globs))
  return compiled.get(globs)!
}

export const redacted = "[redacted]"

/** The hash lets replay tell one request from another. */
export const placeholder = (text: string, roots: Roots): string =>
  text === "" ? "" : `[redacted ${digest({ redacted: text }, roots).slice(0, 32)}]`

export const holdsPlaceholder = (json: unknown): boolean =>
  typeof json === "string"
    ? /\[redacted [0-9a-f]{32}\]/.test(json)
    : typeof json === "object" && json !== null && Object.values(json).some(holdsPlaceholder)
