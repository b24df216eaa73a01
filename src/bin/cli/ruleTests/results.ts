// Compares what an example expects with what the rules said.
import { posix } from "node:path"
import { ensure } from "../../../internal/core/fault.js"
import type { CheckOutcome, Finding } from "../../../internal/core/outcome.js"
import type { Discipline } from "../../../internal/engine/rules/disciplines.js"
import { inline, oneLine } from "../output.js"
import { fileChangeOf, titleOf } from "./examples.js"
import type { Example } from "./format.js"

interface Answer {
  /** `unjudged` is no verdict of the rules, so no example can expect it. */
  readonly verdict: Example["expect"] | "unjudged"
  readonly rules: ReadonlyArray<string>
}

export interface ExampleResult {
  readonly name: string
  readonly passed: boolean
  readonly expected: Answer
  readonly got: Answer
  /** What the judge said. */
  readonly messages: ReadonlyArray<string>
  /** Every rule that the example broke, whether it blocks or advises. */
  readonly broken: ReadonlyArray<string>
}

/** The rules under which a change to a protected path, and a command that names one, are reported. */
const protectedPathRules = ["self-mod", "shell-mod"]

const expectedRules = ({ rule }: Example): ReadonlyArray<string> => [rule ?? []].flat()

/** Throws a `Fault` for an example that could not mean what it says. */
export const checkExample = (example: Example, rules: ReadonlyArray<Discipline>): void => {
  const known = [...rules.map(({ id }) => id), ...protectedPathRules]
  for (const id of expectedRules(example)) {
    ensure(known.includes(id), `the config has no rule '${id}'; it has ${known.join(", ")}`)
    ensure(example.expect !== "upheld", "upheld means that no rule is broken; drop rule, or expect advised")
    const needsChangeSet = rules.some((rule) => rule.id === id && rule.reads.has("changes"))
    ensure(!needsChangeSet || "changes" in example, `'${id}' judges only a change set; list this under changes`)
  }
  // In a glob a leading slash stands for the root. Here it would name a file that no rule covers.
  for (const { path } of (example.changes ?? []).map(fileChangeOf)) {
    ensure(!/^(?:\.\.)?\//.test(posix.normalize(path)), `a change set holds no '${path}'; write it from the root`)
  }
  ensure(
    example.changes === undefined || (example.history === undefined && example.agentType === undefined),
    "a change set has no history and no agentType"
  )
}

const ruleIdsIn = (findings: ReadonlyArray<Finding>): Array<string> => [...new Set(findings.map(({ rule }) => rule))]

// A rule that cannot read its input blocks, but shows nothing about what it was meant to forbid.
const blocksUnapplied = ({ cannotJudge, level }: Finding): boolean => cannotJudge === true && level === "block"

const answerOf = (verdict: CheckOutcome): Pick<ExampleResult, "got" | "messages" | "broken"> => {
  const isFault = verdict._tag === "Blocked" && (verdict.fault !== undefined || verdict.findings.some(blocksUnapplied))
  if (verdict._tag === "NoAnswer" || isFault) {
    return { got: { verdict: "unjudged", rules: [] }, messages: [oneLine(verdict.reason)], broken: [] }
  }
  const { findings } = verdict
  const broken = ruleIdsIn(findings.filter(({ cannotJudge }) => !cannotJudge))
  const messages = findings.map(({ message, rule }) => `${rule}: ${message}`)
  const got: Answer =
    verdict._tag === "Blocked"
      ? { verdict: "blocked", rules: ruleIdsIn(findings.filter(({ level }) => level === "block")) }
      : { verdict: broken.length > 0 ? "advised" : "upheld", rules: broken }
  return { got, messages, broken }
}

export const resultOf = (example: Example, verdict: CheckOutcome): ExampleResult => {
  const expected = { verdict: example.expect, rules: expectedRules(example) }
  const answer = answerOf(verdict)
  const passed = answer.got.verdict === expected.verdict && expected.rules.every((id) => answer.got.rules.includes(id))
  return { name: titleOf(example), passed, expected, ...answer }
}

const describeAnswer = ({ rules, verdict }: Answer): string =>
  rules.length === 0 ? verdict : `${verdict} by ${rules.join(", ")}`

const resultLines = ({ expected, got, messages, name, passed }: ExampleResult): Array<string> =>
  passed
    ? [`ok    ${name}: ${describeAnswer(got)}`]
    : [
        `FAIL  ${name}: expected ${describeAnswer(expected)}, got ${describeAnswer(got)}`,
        ...messages.map((message) => `        ${message}`)
      ]

export const describeResults = (results: ReadonlyArray<ExampleResult>, untested: ReadonlyArray<string>): string => {
  const failed = results.filter(({ passed }) => !passed).length
  return [
    ...results.flatMap(resultLines),
    "",
    `${results.length - failed} passed, ${failed} failed`,
    ...(untested.length > 0 ? [`No example breaks: ${untested.join(", ")}`] : [])
  ]
    .map(inline)
    .join("\n")
}
