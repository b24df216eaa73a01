// If a check's text was redacted, a rejudge sees placeholders, and those must not decide the verdict. An unchanged rule
// keeps the findings that it had when the check was recorded. If a new or changed blocking rule would read a
// placeholder, the check is Unjudged.
import { Blocked, type Finding, Upheld, type Verdict } from "../../../Verdict.js"
import { attempt, Fault } from "../../core/fault.js"
import { NoAnswer } from "../../core/outcome.js"
import { changesIn } from "../../engine/adapter/quotes.js"
import { relativise } from "../../engine/runtime/paths.js"
import { unlessTooLarge } from "../../engine/runtime/tooLarge.js"
import { invalidInput } from "../../verbs/failures.js"
import { type LogEntry, storedSessionIn, type StoredCheck } from "../format.js"
import { restoredVerdict } from "../stored.js"
import { diffIn, isRedacted } from "./request.js"
import { makeRuleLoader, type RuleInfo } from "./rules.js"
import { holdsPlaceholder, lacksWholeText } from "./secrets.js"
import { lineFor } from "./verdict.js"

/** Lists the files whose text was redacted in whole or in part. Returns `undefined` if the request cannot be read. */
const partialPaths = (request: StoredCheck, root: string): Array<string> | undefined => {
  if (!isRedacted(request)) return []
  const subject = "input" in request ? { input: { toolCalls: request.input.toolCalls } } : { diff: diffIn(request) }
  const changes = attempt(() => unlessTooLarge(() => changesIn({ enforce: "block", ...subject })))
  if (changes instanceof Fault || changes instanceof NoAnswer) return undefined
  const versions = Object.entries(("files" in request && request.files) || {}).map(([path, post]) => ({
    path,
    pre: "",
    post
  }))
  return [...changes, ...versions]
    .filter(({ pre, post }) => `${pre}${post}`.includes("[redacted"))
    .map(({ path }) => relativise(root, path) ?? path)
}

const blindnessTo = (request: StoredCheck, root: string, hasPartialHistory: boolean): ((rule: RuleInfo) => boolean) => {
  const paths = partialPaths(request, root)
  // A call without a file change is judged by the words in its arguments.
  const args = "input" in request ? request.input.toolCalls.map(({ args, fileChange }) => !fileChange && args) : []
  return ({ reads, mayCover }) =>
    paths === undefined ||
    reads.some((origin) => {
      if (origin.kind === "transcript") return hasPartialHistory
      if (origin.kind === "words") return lacksWholeText(args)
      if (origin.kind === "command") return holdsPlaceholder(args)
      if (origin.kind === "file") return paths.includes(origin.path)
      return ["pre", "post", "state"].includes(origin.kind) && paths.some(mayCover)
    })
}

const rulesIn = (findings: ReadonlyArray<Finding>): string =>
  [...new Set(findings.map(({ rule, level }) => `${rule} ${level}`))].sort().join("\n")

type CheckEntry = Extract<LogEntry, { readonly type: "check" }>

/**
 * Makes a function that corrects a rejudged verdict for redacted text. The function must be given a log's checks in
 * order, each already relocated to this root.
 */
export const makeAmender = (
  root: string
): ((entry: CheckEntry, current: Verdict, configLayer: string | undefined) => Verdict) => {
  const loadRules = makeRuleLoader()
  let hasPartialHistory = false
  const unknowable = (): Verdict => invalidInput("its verdict depends on text that was kept out of the log")

  return ({ request, outcome, context }, current, configLayer) => {
    hasPartialHistory ||= holdsPlaceholder(storedSessionIn(request)?.toolCalls)
    if (current._tag === "Unjudged" || (!hasPartialHistory && !isRedacted(request))) return current
    const rules = loadRules(root, configLayer)
    if (rules === undefined) return unknowable()
    const blind = rules.filter(blindnessTo(request, root, hasPartialHistory))
    if (blind.length === 0 || (current._tag === "Blocked" && current.fault !== undefined)) return current

    const recorded = restoredVerdict(outcome)
    const kept = rules.filter(({ hash }) => context.rules?.includes(hash)).map(({ id }) => id)
    const open = blind.filter(({ id, blocks }) => blocks && !kept.includes(id)).map(({ id }) => id)
    const saysWhy =
      recorded._tag === "Upheld" || (recorded._tag === "Blocked" && !recorded.fault && recorded.findings.length > 0)
    if (!saysWhy) return open.length === 0 ? recorded : unknowable()

    const findings = [
      ...recorded.findings.filter(({ rule }) => kept.includes(rule)),
      ...current.findings.filter(({ rule }) => !kept.includes(rule) && !blind.some(({ id }) => id === rule))
    ]
    const isBlocked = findings.some(({ level }) => level === "block")
    if (!isBlocked && open.length > 0) return unknowable()
    if (rulesIn(findings) === rulesIn(recorded.findings)) return recorded
    const words = findings.map(lineFor).join("")
    return isBlocked ? new Blocked({ reason: words, findings }) : new Upheld({ advisories: words, findings })
  }
}
