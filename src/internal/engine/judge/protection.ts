import { posix } from "node:path"
import { type Entry, firstMatch } from "../config/entries.js"
import type { ToolCall } from "../../core/request.js"
import { namesSomething, piecesOf, segmentsOf, stringsIn } from "../runtime/paths.js"
import type { Line } from "../shell/lexer.js"
import { type Break, firstReference } from "../shell/mentions.js"

/** The path that a call's file change proves it writes. */
export const provenPath = ({ fileChange }: ToolCall): string | undefined =>
  fileChange !== undefined && namesSomething(fileChange.path) ? fileChange.path : undefined

const liesOutside = (root: string, path: string): boolean => {
  if (!path.startsWith("/") && !path.includes("..")) return false
  const segments = segmentsOf(path)
  // A name before a `..` could be a link, so such a path cannot be placed.
  const firstName = segments.findIndex((segment) => segment !== "." && segment !== "..")
  if (firstName >= 0 && segments.includes("..", firstName)) return false
  return posix.relative(root, posix.resolve(root, path)).split("/", 1)[0] === ".."
}

const reachesOutside = ({ text, segments }: Entry): boolean => text.startsWith("/") || segments[0] === ".."

/** `self-mod`: a file-changing tool against the protected entries. */
export const judgeMutation = (call: ToolCall, entries: ReadonlyArray<Entry>, root: string): Break | undefined => {
  const path = provenPath(call)
  const subject =
    path === undefined
      ? firstMatch(entries, stringsIn(call.args).flatMap(piecesOf))
      : firstMatch(liesOutside(root, path) ? entries.filter(reachesOutside) : entries, [path])
  if (subject === undefined) return undefined
  return { subject, reason: `${call.name} would modify protected path ${path ?? subject}` }
}

/** `shell-mod`: a shell call against the protected entries. */
export const judgeShell = (
  call: ToolCall,
  lines: ReadonlyArray<Line>,
  entries: ReadonlyArray<Entry>
): Break | undefined => {
  const { name, cwd = "." } = call
  if (lines.length === 0) {
    return { subject: "-", reason: `unjudgeable shell call ${name}: no command string under any command-arg name` }
  }
  const placed = (piece: string): Array<string> => (piece.startsWith("/") ? [piece] : [piece, `${cwd}/${piece}`])
  return firstReference(lines, {
    find: (texts, isPlace) => {
      const pieces = texts.flatMap(piecesOf)
      return firstMatch(entries, isPlace && cwd !== "." ? pieces.flatMap(placed) : pieces)
    },
    verb: "mentions",
    noun: "protected path",
    reportsOpaqueTokens: true
  })
}
