// Converts requests and outcomes to and from their logged form. That form keeps whatever can decide an outcome, and
// omits options such as `timeout` that only say how the call was run.
import { isUtf8 } from "node:buffer"
import type * as Covenant from "../../Covenant.js"
import type * as Memory from "../../Memory.js"
import {
  Blocked,
  Empty,
  Found,
  type Hit,
  type SearchResult,
  Unavailable,
  Unjudged,
  Upheld,
  type Verdict
} from "../../Verdict.js"
import type { Finding } from "../core/outcome.js"
import type { StoredCheck, StoredSearch, StoredSearchResult, StoredVerdict } from "./format.js"

export const storedCheck = (request: Covenant.Request): StoredCheck => {
  const { enforce, configLayer } = request
  if ("input" in request) return { enforce, configLayer, input: request.input }
  const data = typeof request.diff === "string" ? request.diff : Buffer.from(request.diff)
  const diff =
    typeof data === "string" || isUtf8(data) ? { diff: data.toString() } : { diffBase64url: data.toString("base64url") }
  return { enforce, configLayer, ...diff, ...(request.files && { files: request.files }) }
}

export const storedSearch = ({ query, limit }: Memory.Request): StoredSearch => ({ query, limit })

/** An empty list is omitted, so a verdict without findings has the same hash as in logs that predate findings. */
const storedFindings = (findings: ReadonlyArray<Finding>) =>
  findings.length > 0
    ? {
        findings: findings.map(({ rule, level, message, path, line, why }) => ({
          rule,
          level,
          message,
          path,
          line,
          why
        }))
      }
    : undefined

export const storedVerdict = (verdict: Verdict): StoredVerdict => {
  const { _tag } = verdict
  if (_tag === "Upheld") return { advisories: verdict.advisories, ...storedFindings(verdict.findings), _tag }
  if (_tag !== "Blocked") return { kind: verdict.kind, reason: verdict.reason, _tag }
  const { reason, findings, fault } = verdict
  return { reason, ...storedFindings(findings), ...(fault && { fault }), _tag }
}

export const storedSearchResult = (result: SearchResult): StoredSearchResult => {
  const { _tag } = result
  if (_tag === "Found") return { hits: result.hits, _tag }
  return _tag === "Empty" ? { _tag } : { kind: result.kind, reason: result.reason, _tag }
}

export const restoredVerdict = (stored: StoredVerdict): Verdict => {
  if (stored._tag === "Upheld") return new Upheld({ ...stored, findings: stored.findings ?? [] })
  return stored._tag === "Blocked" ? new Blocked({ ...stored, findings: stored.findings ?? [] }) : new Unjudged(stored)
}

export const restoredSearchResult = (stored: StoredSearchResult): SearchResult => {
  if (stored._tag === "Found") return new Found({ hits: stored.hits as readonly [Hit] })
  return stored._tag === "Empty" ? new Empty() : new Unavailable(stored)
}
