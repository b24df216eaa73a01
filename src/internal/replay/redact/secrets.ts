// The placeholders that replace redacted text in a log. Each holds a hash of the whole text, so replay can tell
// requests apart without knowing any secret.
import { posix } from "node:path"
import { mapStrings } from "../../core/json.js"
import { compileGlob } from "../../engine/search/glob.js"
import { redacted } from "../../engine/secrets/masker.js"
import { digest } from "../digest.js"
import type { Roots } from "../format.js"

export type IsSecret = (path: string) => boolean

const longestPath = 4096

/**
 * Compiles the option `redact`. A glob matches at any depth, and also matches everything below a matching folder. That
 * is because a logged path may be relative to an unknown folder, and hiding too much is the safer mistake. Throws a
 * `Fault` for a malformed glob.
 */
export const compileRedactGlobs = (globs: ReadonlyArray<string>): IsSecret => {
  const patterns = globs.flatMap((glob) => {
    const bare = glob.normalize().replace(/^(\.\/)+|\/+$/g, "")
    return [compileGlob(`**/${bare}`), compileGlob(`**/${bare}/**`)]
  })
  return (path) => {
    if (patterns.length === 0 || path.length > longestPath) return false
    const below = posix.normalize(path.normalize()).replace(/^(\.\.\/|\/)+/, "")
    return patterns.some((pattern) => pattern.test(below))
  }
}

/** Says what to keep out of one entry. */
export interface Hiding {
  readonly roots: Roots
  /** Matches the files that the option `redact` names. It is `undefined` without that option. */
  readonly isListed: IsSecret | undefined
  /** Matches the files that `redact` names, and the project's secret files. */
  readonly isSecret: IsSecret
  readonly mask: (text: string) => string
}

const hashOf = (text: string, roots: Roots): string => digest({ redacted: text }, roots).slice(0, 32)

/** Makes the placeholder for a text that is redacted whole. */
export const placeholder = (text: string, roots: Roots): string =>
  text === "" ? "" : `[redacted ${hashOf(text, roots)}]`

/** For a text in which only parts were masked, this adds the hash of the whole text to the first mask. */
export const stamped = (text: string, masked: string, roots: Roots): string =>
  masked === text ? text : masked.replace(redacted, `[redacted:${hashOf(text, roots)}]`)

export const withMasks = <A>(json: A, { mask, roots }: Pick<Hiding, "mask" | "roots">): A =>
  mapStrings(json, (text) => stamped(text, mask(text), roots))

/** Replaces each string with its hash. The result is the same whether or not the value was redacted first. */
export const asHashes = <A>(json: A, roots: Roots): A =>
  mapStrings(
    json,
    (text) => /(?:^\[redacted (?=.{33}$)|\[redacted:)([0-9a-f]{32})\]/.exec(text)?.[1] ?? hashOf(text, roots)
  )

const holds = (json: unknown, pattern: RegExp): boolean =>
  typeof json === "string"
    ? pattern.test(json)
    : typeof json === "object" && json !== null && Object.values(json).some((member) => holds(member, pattern))

export const holdsPlaceholder = (json: unknown): boolean => holds(json, /\[redacted[ :][0-9a-f]{32}\]/)

export const lacksWholeText = (json: unknown): boolean => holds(json, /\[redacted [0-9a-f]{32}\]/)
