import { escapeName } from "../engine/runtime/escapes.js"
import type { Roots } from "../replay/format.js"
import { replacing } from "../replay/roots.js"
import type { RunEnding } from "./execute.js"

/**
 * Scripts parse the report, so its escaping must not change. Unlike `escapeName`, this escapes a backslash and leaves
 * the marks that set a text's direction.
 */
const onOneLine = (text: string): string =>
  text
    .replace(/[\\\p{Surrogate}]/gu, (char) => JSON.stringify(char).slice(1, -1))
    .replace(/[\p{Cc}\u2028\u2029]/gu, escapeName)

/** The keys are sorted by code unit, so that the order is the same in every locale. */
const keyValueLines = (fields: ReadonlyArray<readonly [string, string]>): string =>
  fields
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => `${key}: ${onOneLine(value)}\n`)
    .join("")

export const reportOf = (ending: RunEnding, hash: string, roots: Roots, mask: (text: string) => string): string => {
  const { status, currentNode, executedNodeCount, output, reason } = ending
  const portable = replacing(roots, "<root>")
  const fields: Array<readonly [string, string]> = [
    ["status", status],
    ["current_node", currentNode],
    ["executed_node_count", String(executedNodeCount)],
    ["replay_log_hash", hash],
    ...Object.entries(output).map(([key, value]) => [`output.${key}`, mask(value)] as const)
  ]
  if (reason !== undefined) fields.push([status === "Suspended" ? "suspend_reason" : "error", reason])
  return keyValueLines(fields.map(([key, value]) => [key, portable(value)]))
}
