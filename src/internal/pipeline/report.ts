import type { Roots } from "../replay/format.js"
import { replacing } from "../replay/roots.js"
import type { Ending } from "./execute.js"

const shortEscapes: Readonly<Record<string, string>> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" }

const onOneLine = (text: string): string =>
  text.replace(
    /[\\\p{Cc}\p{Surrogate}\u2028\u2029]/gu,
    (char) => shortEscapes[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`
  )

/** Sorted by code unit, which no locale changes. */
const keyValueLines = (fields: ReadonlyArray<readonly [string, string]>): string =>
  fields
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => `${key}: ${onOneLine(value)}\n`)
    .join("")

export const reportOf = (ending: Ending, hash: string, roots: Roots): string => {
  const { status, currentNode, executedNodeCount, output, reason } = ending
  const portable = replacing(roots, "<root>")
  const fields: Array<readonly [string, string]> = [
    ["status", status],
    ["current_node", currentNode],
    ["executed_node_count", String(executedNodeCount)],
    ["replay_log_hash", hash],
    ...Object.entries(output).map(([key, value]) => [`output.${key}`, value] as const)
  ]
  if (reason !== undefined) fields.push([status === "Suspended" ? "suspend_reason" : "error", reason])
  return keyValueLines(fields.map(([key, value]) => [key, portable(value)]))
}
