// Protected paths are literal. One that is written as a glob loads without an error and protects nothing, so this file
// warns about it.
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { attempt, Fault, orFault } from "../../internal/core/fault.js"
import { shellWord } from "../../internal/core/shellWord.js"
import { isObject, isStrings } from "../../internal/core/values.js"
import { findConfig, type ParseConfig, parseConfig } from "../../internal/engine/config/configFile.js"
import { readBytes } from "../../internal/engine/runtime/files.js"
import { sharedConfigs } from "../../internal/workspace/steps/rules.js"
import { inline, warn } from "./output.js"

/**
 * Parses the root's config without validating it. If that fails, the result is empty, and the engine reports the fault.
 */
export const writtenConfig = (root: string, parse: ParseConfig = parseConfig): Readonly<Record<string, unknown>> => {
  const config = attempt(() => {
    const name = findConfig(root)
    return (
      name &&
      parse(
        name,
        orFault("", () => readBytes(`${root}/${name}`))
      )
    )
  })
  return isObject(config) && !(config instanceof Fault) ? config : {}
}

export const protectedEntries = (root: string, parse?: ParseConfig): ReadonlyArray<string> => {
  const { protectedPaths } = writtenConfig(root, parse)
  return isStrings(protectedPaths) ? protectedPaths : []
}

/** Square brackets alone do not count as a glob, because `app/[id]` is an ordinary folder name. */
export const isMeantAsGlob = (root: string, entry: string): boolean =>
  /[*?]|\{.*,.*\}/.test(entry) && !existsSync(`${root}/${entry}`)

export const globComplaint = (entry: string): string =>
  `the protected path '${inline(entry)}' is taken literally, not as a glob`

export const globAdvice = (entry: string): string =>
  `remove it, and run: pdks-effect rule add read-only ${inline(shellWord(entry))}`

export const warnOfGlobs = (root: string): Effect.Effect<void> =>
  Effect.flatMap(sharedConfigs, ({ parse }) =>
    Effect.forEach(
      protectedEntries(root, parse).filter((entry) => isMeantAsGlob(root, entry)),
      (entry) => warn(`${globComplaint(entry)}; ${globAdvice(entry)}`),
      { discard: true }
    )
  )
