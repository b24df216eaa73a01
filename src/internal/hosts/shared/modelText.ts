// What the model reads about a verdict.
import type { Finding } from "../../../Verdict.js"
import type { JudgeFault } from "../../core/outcome.js"
import { configNames } from "../../engine/config/configFile.js"
import { escapeName } from "../../engine/runtime/escapes.js"
import type { Advice, Refusal } from "./call.js"

// A host passes any length on, and one long reason would crowd the conversation out of the model's context.
const maxLength = 4000

// When the findings need the room, the judge's own text keeps this much.
const shortestReason = 600

const longestFinding = 300

const startOf = (text: string, length: number): string =>
  text.slice(0, text.codePointAt(length - 1)! > 0xffff ? length - 1 : length)

/** The start of a long text, with a note of how much is missing. */
export const capped = (text: string, length: number = maxLength): string => {
  if (text.length <= length) return text
  const kept = startOf(text, length)
  return `${kept}\n[cut: ${text.length - kept.length} more characters]`
}

/** Both ends of a long reason, since that of a transaction ends by saying what was undone. */
const abridged = (text: string, length: number): string => {
  if (text.length <= length) return text
  const endStart = startOf(text, text.length - Math.floor(length / 2)).length
  return `${capped(text.slice(0, endStart), Math.floor(length / 2))}\n${text.slice(endStart)}`
}

const findingLine = ({ level, line, message, path, rule }: Finding, why: string | undefined): string => {
  const place = path === undefined ? "" : `${path}${line === undefined ? "" : `:${line}`} `
  const said = message.length > longestFinding ? `${startOf(message, longestFinding)}…` : message
  const label = level === "advise" ? `${rule} (advisory)` : rule
  return escapeName(`- ${place}${label}: ${said}${why ? ` — why: ${why}` : ""}`)
}

/** A line for each finding, where a rule's `why` is given once. */
const findingLines = (findings: ReadonlyArray<Finding>, reason: string): Array<string> => {
  const explained = new Set<string>()
  return findings.map((finding) => {
    const isNews = finding.why !== undefined && !explained.has(finding.why) && !reason.includes(finding.why)
    if (isNews) explained.add(finding.why)
    return findingLine(finding, isNews ? finding.why : undefined)
  })
}

const addsTo = (reason: string, { line, message, path = "" }: Finding): boolean =>
  line !== undefined || !reason.includes(message) || !reason.includes(path)

/** The judge's own text, and then as many findings as fit. */
const withFindings = (text: string, findings: ReadonlyArray<Finding> = []): string => {
  const reason = text.trim()
  const news = findings.some((finding) => addsTo(reason, finding)) ? findings : []
  let room = maxLength - Math.min(reason.length, shortestReason)
  const listed: Array<string> = []
  for (const line of findingLines(news, reason)) {
    if (line.length >= room) break
    room -= line.length + 1
    listed.push(line)
  }
  const more = listed.length < news.length ? [`[cut: ${news.length - listed.length} more findings]`] : []
  return [abridged(reason, room + shortestReason), ...listed, ...more].filter(Boolean).join("\n")
}

const faultCauses: Readonly<Record<JudgeFault, string>> = {
  ConfigMissing: "the project's config does not load, as there is none",
  ConfigInvalid: "the project's config does not load",
  Usage: "the judge refused its arguments",
  Evaluation: "the project's rules could not be applied"
}

const onlyNamesConfig = ({ rule, message, path = "" }: Finding): boolean =>
  rule === "shell-mod" && configNames.includes(path) && message.endsWith("without read-only proof")

const heading = (refusal: Refusal, hasRun: boolean): string => {
  if (refusal._tag === "Unjudged") {
    return hasRun
      ? `Unjudged (${refusal.kind}): this action ran, but its changes could not be checked against the project's rules.`
      : `Unjudged (${refusal.kind}): this action could not be checked against the project's rules and did not run.`
  }
  if (refusal.fault !== undefined) {
    const result = hasRun ? "this action's changes could not be checked" : "this action was not checked and did not run"
    return `Blocked: ${faultCauses[refusal.fault]}, so ${result}.`
  }
  // An agent that wants to learn the rules should not be told to give up.
  if (!hasRun && refusal.findings?.length > 0 && refusal.findings.every(onlyNamesConfig)) {
    return "Blocked: a command may not name the project's config, so this one did not run. The config may be read with a tool that only reads files. Do not change it by any route."
  }
  return hasRun
    ? "Blocked: this action ran, and its changes break the project's rules. Do not attempt them by another route."
    : "Blocked: this action breaks the project's rules and did not run. Do not attempt it by another route."
}

/** `hasRun` is for the refusal of a transaction, whose reason says what was undone. */
export const refusalText = (refusal: Refusal, hasRun: boolean = false): string =>
  `${heading(refusal, hasRun)}\n${withFindings(refusal.reason, refusal._tag === "Blocked" ? refusal.findings : [])}`

/** Nothing, if the judge had nothing to say. */
export const advisoryText = ({ advisories, findings }: Advice): string | undefined => {
  if (advisories.trim() === "" && findings.length === 0) return undefined
  return `Advisory: the project's rules allowed this action, with a warning.\n${withFindings(advisories, findings)}`
}
