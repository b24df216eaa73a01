// A protected path is literal. One that is written as a glob loads without a word, and protects nothing.
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { attempt, Fault, orFault } from "../../internal/core/fault.js"
import { shellWord } from "../../internal/core/shellWord.js"
import { isObject, isStrings } from "../../internal/core/values.js"
import { findConfig, parseConfig } from "../../internal/engine/config/configFile.js"
import { readBytes } from "../../internal/engine/runtime/files.js"
import { inline, warn } from "./output.js"

/** The root's config as it is written. Whatever keeps it from being read is the engine's to report. */
export const writtenConfig = (root: string): Readonly<Record<string, unknown>> => {
  const config = attempt(() => {
    const name = findConfig(root)
    return (
      name &&
      parseConfig(
        name,
        orFault("", () => readBytes(`${root}/${name}`))
      )
    )
  })
  return isObject(config) && !(config instanceof Fault) ? config : {}
}

export const protectedEntries = (root: string): ReadonlyArray<string> => {
  const { protectedPaths } = writtenConfig(root)
  return isStrings(protectedPaths) ? protectedPaths : []
}

/** Brackets alone are no sign: `app/[id]` is an ordinary folder. */
export const isMeantAsGlob = (root: string, entry: string): boolean =>
  /[*?]|\{.*,.*\}/.test(entry) && !existsSync(`${root}/${entry}`)

export const globComplaint = (entry: string): string =>
  `the protected path '${inline(entry)}' is taken literally, not as a glob`

export const globAdvice = (entry: string): string =>
  `remove it, and run: pdks-effect rule add read-only ${inline(shellWord(entry))}`

export const warnOfGlobs = (root: string): Effect.Effect<void> =>
  Effect.suspend(() =>
    Effect.forEach(
      protectedEntries(root).filter((entry) => isMeantAsGlob(root, entry)),
      (entry) => warn(`${globComplaint(entry)}; ${globAdvice(entry)}`),
      { discard: true }
    )
  )
