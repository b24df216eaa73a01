// A verdict for a person at a terminal.
import { maxFindings } from "../../../internal/core/limits.js"
import type { Finding, Verdict } from "../../../Verdict.js"
import type { Engine } from "../engine.js"
import { inline } from "../output.js"

/** The outcome and the engine, with a one-line detail beside them and a longer one below. */
export const headline = (outcome: string, { label }: Engine, detail: string): string => {
  const lines = detail.trimEnd()
  const shown = lines.includes("\n") ? `:\n${lines.replace(/^/gm, "  ")}` : `: ${lines}`
  return `${outcome} (engine: ${label})${lines === "" ? "" : shown}`
}

const findingLine = ({ path = "-", line, rule, level, message }: Finding): string =>
  inline(
    `${path}${line === undefined ? "" : `:${line}`}  ${rule}  ${message}${level === "advise" ? "  (advisory)" : ""}`
  )

/** One paragraph for each file, and then one that gives each rule's reason once. */
export const describeFindings = (findings: ReadonlyArray<Finding>): string => {
  const byFile = new Map<string | undefined, Array<Finding>>(findings.map(({ path }) => [path, []]))
  for (const finding of findings) byFile.get(finding.path)!.push(finding)
  const files = [...byFile.values()].map((some) => some.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)).map(findingLine))
  const reasons = new Set(findings.flatMap(({ rule, why }) => (why ? inline(`why ${rule}: ${why}`) : [])))
  return [...files, [...reasons]].flatMap((lines) => lines.join("\n") || []).join("\n\n")
}

const wordsOf = (verdict: Verdict): string => (verdict._tag === "Upheld" ? verdict.advisories : verdict.reason)

export const describeVerdict = (verdict: Verdict, engine: Engine): string => {
  if (verdict._tag === "Unjudged") return headline(verdict._tag, engine, verdict.reason)
  const { findings } = verdict
  const blocking = findings.filter(({ level }) => level === "block").length
  // Findings that do not account for the verdict must not hide what the judge said.
  const areEnough = verdict._tag === "Upheld" ? findings.length > 0 : verdict.fault === undefined && blocking > 0
  if (!areEnough) return headline(verdict._tag, engine, wordsOf(verdict))
  const advisory = findings.length - blocking
  const counts = [blocking > 0 && `${blocking} blocking`, advisory > 0 && `${advisory} advisory`].filter(Boolean)
  const more = findings.length === maxFindings ? `; only the first ${maxFindings} are listed` : ""
  return `${headline(verdict._tag, engine, counts.join(", ") + more)}\n\n${describeFindings(findings)}`
}
