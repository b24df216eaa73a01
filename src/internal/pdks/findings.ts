// Reads findings from what pdks prints. pdks prints one line for each broken rule and call, without a line number.
import { maxFindings } from "../core/limits.js"
import { blockedBy, type CheckOutcome, failedClosedPrefix, type Finding, type JudgeFault } from "../core/outcome.js"

const brokenDiscipline = /^discipline '(.+?)' broken on (.+?): (.*)$/s
const unjudgedDiscipline = /^discipline '(.+?)' cannot judge (.+?): (.*)$/s
const whyMark = " — why: "

const builtInForms: ReadonlyArray<readonly [rule: string, form: RegExp]> = [
  ["self-mod", / would modify protected path (.+)$/s],
  ["shell-mod", / mentions protected path (.+) without read-only proof$/s],
  ["shell-mod", /^protected path (.+) inside an opaque token$/s],
  [
    "shell-mod",
    /^(?:\S+ targets|untokenizable command line mentions|opaque redirect target alongside) protected path (.+)$/s
  ],
  ["shell-mod", /^unjudgeable shell call /],
  [
    "transcript-mod",
    /^(?!covenant check).* the session transcript (.+?)(?: without read-only proof| with no proven target)?$/s
  ]
]

// Lines are cut to this length, because some of the patterns above take quadratic time.
const longestLine = 16_384

const placed = (subject: string | undefined): Pick<Finding, "path"> =>
  subject === undefined || subject === "-" ? {} : { path: subject }

/** The line for a broken discipline does not say whether it blocks, so the caller passes that as `disciplineLevel`. */
const findingOn = (line: string, level: Finding["level"], disciplineLevel: Finding["level"]): Finding | undefined => {
  const broken = brokenDiscipline.exec(line)
  if (broken !== null) {
    const [message = "", ...why] = broken[3]!.split(whyMark)
    const explained = why.length > 0 && { why: why.join(whyMark) }
    return { rule: broken[1]!, level: disciplineLevel, message, ...placed(broken[2]), ...explained }
  }
  const unjudged = unjudgedDiscipline.exec(line)
  if (unjudged !== null) {
    return { rule: unjudged[1]!, level: "block", message: `cannot judge: ${unjudged[3]}`, ...placed(unjudged[2]) }
  }
  for (const [rule, form] of builtInForms) {
    const match = form.exec(line)
    if (match !== null) return { rule, level, message: line, ...placed(match[1]) }
  }
  return undefined
}

/**
 * pdks says how many breaks only advised, but not which ones. If the count does not settle it, every break is reported
 * as blocking.
 */
export const readFindings = (stderr: string, isBlocked: boolean, enforce: "advise" | "block"): Array<Finding> => {
  if (stderr === "") return []
  const lines = stderr.split(/\r?\n/).map((line) => line.slice(0, longestLine))
  const level = isBlocked && enforce === "block" ? "block" : "advise"
  const advised = Number(/^covenant advisory: (\d+) verdict/m.exec(stderr)?.[1] ?? 0)
  const allDisciplinesAdvise = advised >= lines.filter((line) => brokenDiscipline.test(line)).length
  const findings: Array<Finding> = []
  for (const line of lines) {
    const finding = findingOn(line, level, allDisciplinesAdvise ? "advise" : level)
    if (finding !== undefined && findings.push(finding) === maxFindings) break
  }
  return findings
}

const faultOf = (cause: string): JudgeFault => {
  if (cause.startsWith("no Polydeukes config found ")) return "ConfigMissing"
  return /^(ambiguous Polydeukes config|failed to parse|invalid config) /.test(cause) ? "ConfigInvalid" : "Evaluation"
}

/**
 * Recognises the output of a pdks that blocked without applying any rule. pdks has no fixed wording for a file that it
 * could not read, so that case counts as `Evaluation`.
 */
export const readFault = (stderr: string): CheckOutcome | undefined => {
  // The line need not come first, because a launcher may print a warning. But if it follows a finding, it is only a
  // part of that finding's message.
  const start = stderr.search(new RegExp(`^(?:usage: pdks |${failedClosedPrefix})`, "m"))
  if (start === -1 || readFindings(stderr.slice(0, start), true, "block").length > 0) return undefined
  const said = stderr.slice(start).trimEnd()
  if (!said.startsWith(failedClosedPrefix)) return blockedBy("Usage", said, stderr)
  const cause = said.slice(failedClosedPrefix.length)
  return blockedBy(faultOf(cause), cause, stderr)
}

/**
 * Makes a finding's path relative to the root. pdks repeats a protected path as the call gave it, which may be
 * absolute.
 */
export const placedInRoot = (finding: Finding, root: string): Finding =>
  finding.path?.startsWith(`${root}/`) ? { ...finding, path: finding.path.slice(root.length + 1) } : finding
