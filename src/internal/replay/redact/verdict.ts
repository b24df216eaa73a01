// A verdict's messages can quote any fragment of a secret file, escaped in any way, so masking is not enough. If a
// verdict may quote one, only the words that are known to come from elsewhere are kept.
import { type FinishedCall, lineageOf } from "../../core/callHistory.js"
import { mapStrings } from "../../core/json.js"
import type { Finding } from "../../core/outcome.js"
import { judgeText } from "../../core/outcome.js"
import { redacted } from "../../engine/secrets/masker.js"
import { storedSessionIn, type StoredCheck, type StoredVerdict } from "../format.js"
import { redactCall } from "./calls.js"
import { diffIn, withoutSecretLines } from "./request.js"
import type { RuleInfo } from "./rules.js"
import { type Hiding, lacksWholeText } from "./secrets.js"

/** The built-in rules whose messages hold nothing but the names of tools and files. */
const namesOnly = ["self-mod", "transcript-mod"]

const redactFinding = (finding: Finding): Finding =>
  namesOnly.includes(finding.rule) ? finding : { ...finding, message: redacted }

export const lineFor = ({ rule, path, message }: Finding): string =>
  `${namesOnly.includes(rule) ? "" : `${rule} on ${path ?? "-"}: `}${message}\n`

const withoutQuotes = (verdict: StoredVerdict): StoredVerdict => {
  if (verdict._tag === "Unjudged") return verdict.kind === "Timeout" ? verdict : { ...verdict, reason: redacted }
  const findings = verdict.findings?.map(redactFinding)
  const words = findings ? [...new Set(findings.map(lineFor))].join("") : redacted
  if (verdict._tag === "Blocked") return { ...verdict, reason: words, ...(findings && { findings }) }
  return { ...verdict, advisories: verdict.advisories && words, ...(findings && { findings }) }
}

/** A call that reads a secret file names it too, but holds none of its text, and so does not count. */
const holdsSecret = (call: FinishedCall, hiding: Hiding): boolean => lacksWholeText(redactCall(call, hiding))

/** How many of a call history's first calls hold no secret file. The count holds while the `hiding` is the same. */
interface CleanCalls extends Pick<Hiding, "mask" | "isListed"> {
  readonly count: number
}

const anyHoldsSecret = (calls: ReadonlyArray<FinishedCall>, hiding: Hiding): boolean => {
  const { mask, isListed } = hiding
  const derived = lineageOf(calls)?.derived
  const known = derived?.get("clean calls") as CleanCalls | undefined
  let count = known?.mask === mask && known.isListed === isListed ? known.count : 0
  while (count < calls.length && !holdsSecret(calls[count]!, hiding)) count++
  derived?.set("clean calls", { mask, isListed, count } satisfies CleanCalls)
  return count < calls.length
}

/** Redacts a verdict. `request` must be the original, before redaction. */
export const redactVerdict = (
  verdict: StoredVerdict,
  request: StoredCheck,
  hiding: Hiding,
  rules: ReadonlyArray<RuleInfo>
): StoredVerdict => {
  const words = judgeText(verdict)
  const findings = ("findings" in verdict && verdict.findings) || []
  if (words === "" && findings.length === 0) return verdict
  const proposesSecret =
    "input" in request
      ? request.input.toolCalls.some((call) => holdsSecret(call, hiding))
      : withoutSecretLines(request, hiding.isSecret, () => redacted) !== diffIn(request)

  // A rule that judges another file can still quote a secret file through a `file` source, or from an earlier call.
  const history = (storedSessionIn(request)?.toolCalls ?? []) as ReadonlyArray<FinishedCall>
  const mayQuote = ({ id, reads }: RuleInfo): boolean =>
    (words.includes(id) || findings.some(({ rule }) => rule === id)) &&
    reads.some((origin) =>
      origin.kind === "file"
        ? hiding.isSecret(origin.path)
        : origin.kind === "transcript" && anyHoldsSecret(history, hiding)
    )
  return proposesSecret || rules.some(mayQuote) ? withoutQuotes(verdict) : mapStrings(verdict, hiding.mask)
}
