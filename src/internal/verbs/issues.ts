import * as ArrayFormatter from "@effect/schema/ArrayFormatter"
import type * as ParseResult from "@effect/schema/ParseResult"
import { pathText } from "../core/json.js"

const longestMessage = 200

/** One line that names the place of a schema's complaint. It is cut short, as it may quote a whole file. */
export const describeIssue = (root: string, issue: ParseResult.ParseIssue): string => {
  const issues = ArrayFormatter.formatIssueSync(issue)
  const place = pathText(root, issues[0]?.path ?? [])
  // A union complains once for each member; that an optional key could also be absent says nothing.
  const line = issues
    .filter(({ message, path }) => pathText(root, path) === place && !message.startsWith("Expected undefined"))
    .map(({ message }) => message.slice(0, longestMessage + 1).replace(/\s+/g, " "))
    .join("; ")
  return `${place}: ${line.length > longestMessage ? `${line.slice(0, longestMessage)}…` : line}`
}
