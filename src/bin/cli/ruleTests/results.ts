// Compares what an example expects with what the rules said.
import { posix } from "node:path"
import { ensure } from "../../../internal/core/fault.js"
import type { CheckOutcome, Finding } from "../../../internal/core/outcome.js"
import { inline, oneLine } from "../output.js"
import { asFileChange, titleOf } from "./examples.js"
import type { Example } from "./format.js"

export interface TestedRule {
  readonly id: string
  /** The sources that the rule reads, if it is a discipline. */
  readonly reads?: ReadonlySet<string>
}

interface ExampleVerdict {
  /** `unjudged` means that the rules gave no verdict, so no example can expect it. */
  readonly verdict: Example["expect"] | "unjudged"
  readonly rules: ReadonlyArray<string>
}

interface ExampleResult {
  readonly name: string
  readonly passed: boolean
  readonly expected: ExampleVerdict
  readonly got: ExampleVerdict
  /** The judge's messages. */
  readonly messages: ReadonlyArray<string>
  /** Every rule that the example broke, whether it blocks or advises. */
  readonly broken: ReadonlyArray<string>
}

/** The built-in rules that report a change to a protected path, and a command that names one. */
const protectedPathRules = ["self-mod", "shell-mod"]

const expectedRules = ({ rule }: Example): ReadonlyArray<string> => [rule ?? []].flat()

/** Throws a `Fault` if the example cannot test what it claims to. */
export const checkExample = (example: Example, rules: ReadonlyArray<TestedRule>): void => {
  const known = [...rules.map(({ id }) => id), ...protectedPathRules]
  for (const id of expectedRules(example)) {
    ensure(known.includes(id), `the config has no rule '${id}'; it has ${known.join(", ")}`)
    ensure(example.expect !== "upheld", "upheld means that no rule is broken; drop rule, or expect advised")
    const needsChangeSet = rules.some((rule) => rule.id === id && rule.reads?.has("changes"))
    ensure(!needsChangeSet || "changes" in example, `'${id}' judges only a change set; list this under changes`)
  }
  // In a glob, a leading slash stands for the root. In this path it would name a file that no rule covers.
  for (const { path } of (example.changes ?? []).map(asFileChange)) {
    ensure(
      !/^(?:\.\.)?\//.test(posix.normalize(path)),
      `a change set cannot hold '${path}'; write the path relative to the root`
    )
  }
  ensure(
    example.changes === undefined || (example.history === undefined && example.agentType === undefined),
    "a change set cannot have history or agentType"
  )
}

const ruleIdsIn = (findings: ReadonlyArray<Finding>): Array<string> => [...new Set(findings.map(({ rule }) => rule))]

// A rule that cannot read its input blocks too, but that does not show that it forbids what it should.
const blocksUnapplied = ({ cannotJudge, level }: Finding): boolean => cannotJudge === true && level === "block"

const answerOf = (verdict: CheckOutcome): Pick<ExampleResult, "got" | "messages" | "broken"> => {
  const isFault = verdict._tag === "Blocked" && (verdict.fault !== undefined || verdict.findings.some(blocksUnapplied))
  if (verdict._tag === "NoAnswer" || isFault) {
    return { got: { verdict: "unjudged", rules: [] }, messages: [oneLine(verdict.reason)], broken: [] }
  }
  const { findings } = verdict
  const broken = ruleIdsIn(findings.filter(({ cannotJudge }) => !cannotJudge))
  const messages = findings.map(({ message, rule }) => `${rule}: ${message}`)
  const got: ExampleVerdict =
    verdict._tag === "Blocked"
      ? { verdict: "blocked", rules: ruleIdsIn(findings.filter(({ level }) => level === "block")) }
      : { verdict: broken.length > 0 ? "advised" : "upheld", rules: broken }
  return { got, messages, broken }
}

export const exampleResultOf = (example: Example, verdict: CheckOutcome): ExampleResult => {
  const expected = { verdict: example.expect, rules: expectedRules(example) }
  const answer = answerOf(verdict)
  const passed = answer.got.verdict === expected.verdict && expected.rules.every((id) => answer.got.rules.includes(id))
  return { name: titleOf(example), passed, expected, ...answer }
}

const describeAnswer = ({ rules, verdict }: ExampleVerdict): string =>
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
    ...(untested.length > 0 ? [`No example breaks these rules: ${untested.join(", ")}`] : [])
  ]
    .map(inline)
    .join("\n")
}
