// What the model reads about a verdict.
import type { Finding } from "../../../Verdict.js"
import { failedClosedPrefix, type JudgeFault } from "../../core/outcome.js"
import { escapeName } from "../../engine/runtime/escapes.js"
import type { Advice, Refused } from "./call.js"

// A host passes any length on, and one long reason would crowd the conversation out of the model's context.
const maxLength = 4000

const longestFinding = 300

const startOf = (text: string, length: number): string =>
  text.slice(0, text.codePointAt(length - 1)! > 0xffff ? length - 1 : length)

/** The start of a long text, with a note of how much is missing. */
export const capped = (text: string, length: number = maxLength): string => {
  if (text.length <= length) return text
  const kept = startOf(text, length)
  return `${kept}\n[cut: ${text.length - kept.length} more characters]`
}

/** The engine's message for a command that names a protected path speaks of proofs and tokens, which tell a reader nothing. */
export const plainMessage = ({ rule, message, path }: Finding): string =>
  rule === "shell-mod" && path !== undefined
    ? `the command names the protected path ${path}. You may read it with a tool that only reads files, and only a person may change it`
    : message

const shortened = (message: string): string =>
  message.length > longestFinding ? `${startOf(message, longestFinding)}…` : message

/** A line for each finding, as many as fit. A rule's `why` is given once. */
const listOf = (findings: ReadonlyArray<Finding>, room: number): string => {
  const [listed, explained] = [new Set<string>(), new Set<string | undefined>([undefined])]
  for (const [index, finding] of findings.entries()) {
    const { level, line, path, rule, why } = finding
    const place = path === undefined ? "" : `${path}${line === undefined ? "" : `:${line}`} `
    const reason = explained.has(why) ? "" : ` — why: ${capped(why!, maxLength / 4)}`
    const text = escapeName(
      `- ${place}${rule}${level === "advise" ? " (advisory)" : ""}: ${shortened(plainMessage(finding))}${reason}`
    )
    if ((room -= text.length + 1) < 0) return [...listed, `[cut: ${findings.length - index} more findings]`].join("\n")
    explained.add(why)
    listed.add(text)
  }
  return [...listed].join("\n")
}

const faultCauses: Readonly<Record<JudgeFault, string>> = {
  ConfigMissing: "the project's config does not load, as there is none (a person can make one with `pdks-effect init`)",
  ConfigInvalid: "the project's config does not load",
  Usage: "the judge refused its arguments",
  Evaluation: "the project's rules could not be applied"
}

const heading = ({ _tag, refusal }: Refused): string => {
  const hasRun = _tag === "RefusedAfter"
  if (refusal._tag === "Unjudged") {
    return hasRun
      ? `Unjudged (${refusal.kind}): this action ran, but its changes could not be checked against the project's rules.`
      : `Unjudged (${refusal.kind}): this action could not be checked against the project's rules and did not run.`
  }
  if (refusal.fault !== undefined) {
    const result = hasRun ? "this action's changes could not be checked" : "this action was not checked and did not run"
    return `Blocked: ${faultCauses[refusal.fault]}, so ${result}.`
  }
  return hasRun
    ? "Blocked: this action ran, and some of its changes break the project's rules."
    : "Blocked: this action breaks the project's rules and did not run."
}

const whatNext = "If the task can be done within these rules, correct the action and try again. If not, tell the user."

/** The findings take the place of the judge's own text, unless they do not account for the verdict. */
export const refusalText = (refused: Refused): string => {
  const { refusal } = refused
  const ending = capped(
    refused._tag === "RefusedAfter" ? refused.account : (refused.notes ?? []).join("\n"),
    maxLength / 2
  )
  const isBrokenRule = refusal._tag === "Blocked" && refusal.fault === undefined
  const findings = isBrokenRule ? refusal.findings : []
  const room = maxLength - ending.length
  const cause = findings.some(({ level }) => level === "block")
    ? listOf(findings, room)
    : capped(refusal.reason.trim().replace(failedClosedPrefix, ""), room)
  return [heading(refused), cause, isBrokenRule && whatNext, ending].filter(Boolean).join("\n")
}

export const turnEndText = (findings: ReadonlyArray<Finding>, reader: "agent" | "person"): string =>
  reader === "agent"
    ? `Taken together, your changes in this turn break the project's rules. Nothing was undone.\n${listOf(findings, maxLength)}\nMake what is missing before you finish. If you cannot, tell the user why.`
    : `The agent's changes in this turn do not keep the project's rules:\n${listOf(findings, maxLength)}`

/** Nothing, if there is nothing to say. */
export const advisoryText = ({ advisories, findings, notes }: Advice): string | undefined => {
  const said = findings.length > 0 ? listOf(findings, maxLength) : capped(advisories.trim())
  const advice = said === "" ? [] : ["Advisory: the project's rules allowed this action, with a warning.", said]
  return [...advice, ...notes.map((note) => `Note: ${capped(note)}`)].join("\n") || undefined
}
