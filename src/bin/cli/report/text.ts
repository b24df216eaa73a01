// Formats a verdict for a person at a terminal.
import { maxFindings } from "../../../internal/core/limits.js"
import type { Finding, Verdict } from "../../../Verdict.js"
import { failedClosedPrefix, judgeText } from "../../../internal/core/outcome.js"
import { plainMessage } from "../../../internal/hosts/shared/modelText.js"
import type { ChosenEngine } from "../engine.js"
import { inline } from "../output.js"

/** Formats the outcome and the engine. A detail of one line goes beside them, and a longer one goes below. */
export const headline = (outcome: string, { label }: ChosenEngine, detail: string): string => {
  const lines = detail.trimEnd()
  const shown = lines.includes("\n") ? `:\n${lines.replace(/^/gm, "  ")}` : `: ${lines}`
  return `${outcome} (engine: ${label})${lines === "" ? "" : shown}`
}

export const findingLine = (finding: Finding): string => {
  const { path, line, rule, level } = finding
  const place = path !== undefined && (line === undefined ? path : `${path}:${line}`)
  return inline([place, rule, plainMessage(finding), level === "advise" && "(advisory)"].filter(Boolean).join("  "))
}

/** Formats one paragraph for each file, and then one that gives each rule's reason once. */
export const describeFindings = (findings: ReadonlyArray<Finding>): string => {
  const byFile = new Map<string | undefined, Array<Finding>>(findings.map(({ path }) => [path, []]))
  for (const finding of findings) byFile.get(finding.path)!.push(finding)
  const files = [...byFile.values()].map((some) => some.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)).map(findingLine))
  const reasons = new Set(findings.flatMap(({ rule, why }) => (why ? inline(`why ${rule}: ${why}`) : [])))
  return [...files, [...reasons]].flatMap((lines) => lines.join("\n") || []).join("\n\n")
}

export const describeVerdict = (verdict: Verdict, engine: ChosenEngine): string => {
  if (verdict._tag === "Unjudged") return headline(verdict._tag, engine, verdict.reason)
  const { findings } = verdict
  const blocking = findings.filter(({ level }) => level === "block").length
  // If the findings do not explain the verdict, the judge's own text is printed instead.
  const areEnough = verdict._tag === "Upheld" ? findings.length > 0 : verdict.fault === undefined && blocking > 0
  if (!areEnough) return headline(verdict._tag, engine, judgeText(verdict).replace(failedClosedPrefix, ""))
  const advisory = findings.length - blocking
  const counts = [blocking > 0 && `${blocking} blocking`, advisory > 0 && `${advisory} advisory`].filter(Boolean)
  const more = findings.length === maxFindings ? `; only the first ${maxFindings} are listed` : ""
  return `${headline(verdict._tag, engine, counts.join(", ") + more)}\n\n${describeFindings(findings)}`
}
