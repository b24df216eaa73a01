import type { Blocked, Empty, Found, Hit, Unjudged } from "../../../Verdict.js"

// A host passes any length on, and one long reason would crowd the conversation out of the model's context.
const maxLength = 4000

/** The start of a long text, with a note of how much is missing. */
export const capped = (text: string): string => {
  if (text.length <= maxLength) return text
  const splitsPair = text.codePointAt(maxLength - 1)! > 0xffff
  const kept = text.slice(0, splitsPair ? maxLength - 1 : maxLength)
  return `${kept}\n[cut: ${text.length - kept.length} more characters]`
}

export const refusalText = (error: Blocked | Unjudged): string => {
  const heading =
    error._tag === "Blocked"
      ? "Blocked: this action breaks the project's rules and did not run. Do not attempt it by another route."
      : `Unjudged (${error.kind}): this action could not be checked against the project's rules and did not run.`
  return `${heading}\n${capped(error.reason.trim())}`
}

export const advisoryText = (advisories: string): string =>
  `Advisory: the project's rules allowed this action, with a warning.\n${capped(advisories.trim())}`

const hitLine = ({ docTitle, id, sectionTitle, stale, status, supersededBy, trust }: Hit): string => {
  const title = [...new Set([docTitle, sectionTitle])].filter(Boolean).join(" > ")
  const notes = [status, trust, stale && "stale", supersededBy.length > 0 && `superseded by ${supersededBy.join(", ")}`]
  return `- ${id}: ${title} (${notes.filter(Boolean).join("; ")})`
}

export const searchText = (result: Found | Empty): string =>
  result._tag === "Empty"
    ? "The search ran, and nothing in the project's memory matched."
    : capped(["Matching sections of the project's memory, best first:", ...result.hits.map(hitLine)].join("\n"))

export const searchToolDescription: string =
  "Search the project's notes and decisions for a few keywords. Lists matching sections as PATH#ANCHOR, " +
  "where the file is PATH.md. A match permits nothing."
