// A verdict's words can quote a secret file, in any fragment and any escaping. So no search is made for the secret:
// where one may be quoted, only words that are known to come from elsewhere are kept.
import type { FinishedCall } from "../../core/history.js"
import type { Finding } from "../../core/outcome.js"
import { type Roots, sessionIn, type StoredCheck, type StoredVerdict } from "../format.js"
import { redactCall } from "./calls.js"
import { proposalIn } from "./request.js"
import type { LoadRules } from "./rules.js"
import { holdsPlaceholder, redacted, secretsOf } from "./secrets.js"

/** The built-in rules whose messages hold nothing but the names of tools and files. */
const namesOnly = ["self-mod", "transcript-mod"]

const redactFinding = (finding: Finding): Finding =>
  namesOnly.includes(finding.rule) ? finding : { ...finding, message: redacted }

const lineFor = ({ rule, path, message }: Finding): string =>
  `${namesOnly.includes(rule) ? "" : `${rule} on ${path ?? "-"}: `}${message}\n`

export const wordsOf = (verdict: StoredVerdict): string =>
  verdict._tag === "Upheld" ? verdict.advisories : verdict.reason

const withoutQuotes = (verdict: StoredVerdict): StoredVerdict => {
  if (verdict._tag === "Unjudged") return verdict.kind === "Timeout" ? verdict : { ...verdict, reason: redacted }
  const findings = verdict.findings?.map(redactFinding)
  const words = findings ? [...new Set(findings.map(lineFor))].join("") : redacted
  if (verdict._tag === "Blocked") return { ...verdict, reason: words, ...(findings && { findings }) }
  return { ...verdict, advisories: verdict.advisories && words, ...(findings && { findings }) }
}

/** `request` has been through `redactRequest`. */
export const redactVerdict = (
  verdict: StoredVerdict,
  request: StoredCheck,
  roots: Roots,
  loadRules: LoadRules
): StoredVerdict => {
  const words = wordsOf(verdict)
  const findings = ("findings" in verdict && verdict.findings) || []
  if (words === "" && findings.length === 0) return verdict
  if (holdsPlaceholder(proposalIn(request))) return withoutQuotes(verdict)

  // A rule that judges another file can still quote a secret one that it binds, or an earlier write to one.
  const isSecret = secretsOf(request.redact!)
  const history = (sessionIn(request)?.toolCalls ?? []) as ReadonlyArray<FinishedCall>
  const historyIsSecret = (): boolean =>
    history.some((call) => {
      const stored = redactCall(call, isSecret, roots)
      return stored !== call && holdsPlaceholder(stored)
    })
  const mayQuote = loadRules(roots[0], request.configLayer)?.some(
    ({ id, reads }) =>
      (words.includes(id) || findings.some(({ rule }) => rule === id)) &&
      reads.some((origin) =>
        origin.kind === "file" ? isSecret(origin.path) : origin.kind === "transcript" && historyIsSecret()
      )
  )
  return mayQuote ? withoutQuotes(verdict) : verdict
}
