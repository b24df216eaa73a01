import { type Fields, hasText, isArray, isObject, isString } from "../../core/values.js"
import { parseYaml } from "../config/yaml.js"

export type Trust = "human-reviewed" | "machine-verified" | "unverified"

// The pattern allows blanks after `---` and a missing final line feed, because editors leave both.
const frontMatter = /^---[^\S\n]*\n(|[^]*?\n)---[^\S\n]*(?:\n|$)/

const readFields = (yaml: string): Fields | undefined => {
  try {
    const parsed = parseYaml(yaml)
    return isObject(parsed) ? parsed : {}
  } catch {
    // If the front matter is broken, or overflows the parser's stack, the document is still searched without its
    // metadata.
    return undefined
  }
}

export const splitFrontMatter = (text: string): { readonly fields: Fields; readonly markdown: string } => {
  const [whole = "", yaml] = frontMatter.exec(text) ?? []
  return { fields: yaml === undefined ? {} : (readFields(yaml) ?? {}), markdown: text.slice(whole.length) }
}

/** Says why a search cannot read what looks like front matter. Returns `undefined` if there is no such problem. */
export const frontMatterFlaw = (text: string): string | undefined => {
  const yaml = frontMatter.exec(text)?.[1]
  if (yaml !== undefined) return readFields(yaml) ? undefined : "its front matter is not valid YAML"
  return /^\s*---[ \t]*\n\w+:/.test(text) ? "its front matter must start the file, between --- lines" : undefined
}

export const trustOf = (verified: unknown): Trust => {
  const verifiers = (isArray(verified) ? verified : [verified])
    .filter(isObject)
    .map(({ by }) => by)
    .filter(hasText)
  if (verifiers.some((by) => by.startsWith("human:"))) return "human-reviewed"
  return verifiers.length > 0 ? "machine-verified" : "unverified"
}

const isoInstant = /^(\d{4}-\d\d-\d\d)(T(?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d+)?)?)?(Z|[+-]\d\d:\d\d)?$/

/** Returns `stale_after` in epoch milliseconds, or `Infinity` if the value is not a valid date. */
export const staleTime = (staleAfter: unknown): number => {
  const parts = isString(staleAfter) ? isoInstant.exec(staleAfter) : null
  if (parts === null) return Infinity
  const [, date = "", time = "T00:00", zone = "Z"] = parts
  const instant = Date.parse(date + time + zone)
  // The date is compared with what was written, because `Date` would turn 30 February into a day in March.
  return Number.isNaN(instant) || !new Date(date).toISOString().startsWith(date) ? Infinity : instant
}
