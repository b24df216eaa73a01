// Formats the history for a person at a terminal.
import type { RuleCount, Step } from "../../../History.js"
import { someOf } from "../../../internal/workspace/steps/account.js"
import { inline, oneLine } from "../output.js"
import { describeFindings } from "./text.js"

const longestSummary = 60

/** Says on one short line what the step was asked to do. */
export const summaryOf = ({ command, target, changes, tool }: Step): string => {
  const whole = [...oneLine(command ?? target ?? (changes.length === 1 ? changes[0]!.path : tool))]
  return whole.length > longestSummary ? `${whole.slice(0, longestSummary - 1).join("")}…` : whole.join("")
}

export const localTime = (time: string): string => {
  const date = new Date(time)
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ")
}

const verdictOf = ({ approved, verdict }: Step): string => (approved ? "Approved" : verdict)

const files = (count: number): string => `${count} ${count === 1 ? "file" : "files"}`

const resultOf = ({ changes, findings, git, verdict }: Step): string => {
  const rules = new Set(
    findings.filter(({ level }) => level === "block" || verdict === "Upheld").map(({ rule }) => rule)
  )
  const undone = changes.filter((change) => change.undone).length
  const kept = changes.length - undone
  return [
    [...rules].join(", "),
    undone > 0 && `${files(undone)} undone`,
    kept > 0 && `${files(kept)} ${verdict === "Upheld" ? "changed" : "kept"}`,
    changes.length === 0 && verdict === "Upheld" && git.length > 0 && `changed ${git[0]}`
  ]
    .filter(Boolean)
    .join("; ")
}

const table = (rows: ReadonlyArray<ReadonlyArray<string>>): string => {
  const widths = rows[0]!.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]!.length), 0))
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join("  ")
        .trimEnd()
    )
    .join("\n")
}

export const listOfSteps = (steps: ReadonlyArray<Step>): string =>
  table(
    steps.map((step) =>
      [step.id, localTime(step.time), verdictOf(step), step.tool, summaryOf(step), resultOf(step)].map(inline)
    )
  )

const verbs = { create: "created", modify: "changed", delete: "deleted" }

export const describeStep = (step: Step & { readonly diff: string }): string => {
  const { id, time, tool, command, target, findings, reason, changes, git, diff } = step
  const changed = changes.map(({ kind, path, undone }) => inline(`${verbs[kind]} ${path}${undone ? "  (undone)" : ""}`))
  return [
    [`${id}  ${localTime(time)}  ${verdictOf(step)}  ${inline(tool)}`, command ?? target].filter(Boolean).join("\n"),
    describeFindings(findings),
    reason?.trimEnd(),
    [...changed, ...(git.length > 0 ? [`changed ${someOf(git)}`] : [])].join("\n"),
    diff.trimEnd()
  ]
    .filter(Boolean)
    .join("\n\n")
}

export const describeRuleCounts = (counts: ReadonlyArray<RuleCount>): string => {
  const fired = counts.filter(({ refused, advised }) => refused + advised > 0)
  const silent = counts.filter((count) => !fired.includes(count)).map(({ rule }) => `  ${inline(rule)}`)
  const rows = fired.map(({ rule, refused, advised }) => [inline(rule), String(refused), String(advised)])
  return [
    fired.length > 0 ? table([["rule", "refused", "advised"], ...rows]) : "No rule has refused or advised.",
    ...(silent.length > 0 ? [["These rules have never refused or advised:", ...silent].join("\n")] : [])
  ].join("\n\n")
}
