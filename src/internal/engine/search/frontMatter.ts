import { type Fields, hasText, isArray, isObject, isString } from "../../core/values.js"
import { parseYaml } from "../config/yaml.js"

export type Trust = "human-reviewed" | "machine-verified" | "unverified"

const opening = "---\n"
const closing = "\n---\n"

const readFields = (yaml: string): Fields | undefined => {
  try {
    const parsed = parseYaml(yaml)
    return isObject(parsed) ? parsed : {}
  } catch {
    // Broken front matter, even one that overflows the parser's stack, costs a document only its metadata.
    return undefined
  }
}

const closingAt = (text: string): number => (text.startsWith(opening) ? text.indexOf(closing, opening.length - 1) : -1)

export const splitFrontMatter = (text: string): { readonly fields: Fields; readonly markdown: string } => {
  const end = closingAt(text)
  if (end < 0) return { fields: {}, markdown: text }
  return { fields: readFields(text.slice(opening.length, end + 1)) ?? {}, markdown: text.slice(end + closing.length) }
}

/** Why what was written as front matter gives a search no metadata. */
export const frontMatterFlaw = (text: string): string | undefined => {
  const end = closingAt(text)
  if (end >= 0)
    return readFields(text.slice(opening.length, end + 1)) ? undefined : "its front matter is not valid YAML"
  return /^\s*---[ \t]*\n\w+:/.test(text) ? "its front matter must start the file, between bare --- lines" : undefined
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

/** Epoch milliseconds; `Infinity` for a value that names no instant. */
export const staleTime = (staleAfter: unknown): number => {
  const parts = isString(staleAfter) ? isoInstant.exec(staleAfter) : null
  if (parts === null) return Infinity
  const [, date = "", time = "T00:00", zone = "Z"] = parts
  const instant = Date.parse(date + time + zone)
  // `Date` rolls 30 February over into March.
  return Number.isNaN(instant) || !new Date(date).toISOString().startsWith(date) ? Infinity : instant
}
