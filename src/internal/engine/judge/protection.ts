import { posix } from "node:path"
import type { Entry, EntryMatcher } from "../config/entries.js"
import type { ToolCall } from "../../core/request.js"
import { namesSomething, piecesOf, segmentsOf, stringsIn } from "../runtime/paths.js"
import type { Line } from "../shell/lexer.js"
import { type Break, referencesIn } from "../shell/mentions.js"
import type { ProposedCall } from "./input.js"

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
export const judgeMutation = (call: ProposedCall, entriesAt: EntryMatcher, root: string): Array<Break> => {
  const path = provenPath(call)
  const breakOn = ({ text }: Entry): Break => ({
    subject: text,
    reason: `${call.name} would modify protected path ${path ?? text}`,
    path: path ?? call.unshown?.path
  })
  if (path === undefined) {
    const pieces = piecesOf(stringsIn(call.args))
    // A binary file's path is known, and its pieces would miss an entry with a space or a bracket in it.
    return entriesAt(call.unshown ? [call.unshown.path, ...pieces] : pieces).map(breakOn)
  }
  const entry = entriesAt([path]).find((each) => reachesOutside(each) || !liesOutside(root, path))
  return entry === undefined ? [] : [breakOn(entry)]
}

function* alsoUnder(cwd: string, pieces: Iterable<string>): Iterable<string> {
  for (const piece of pieces) {
    yield piece
    if (!piece.startsWith("/")) yield `${cwd}/${piece}`
  }
}

/** `shell-mod`: a shell call against the protected entries. */
export const judgeShell = (call: ToolCall, lines: ReadonlyArray<Line>, entriesAt: EntryMatcher): Array<Break> => {
  const { name, cwd = "." } = call
  if (lines.length === 0) {
    return [{ subject: "-", reason: `unjudgeable shell call ${name}: no command string under any command-arg name` }]
  }
  return referencesIn(lines, {
    find: (texts, isPlace) => {
      const pieces = piecesOf(texts)
      return entriesAt(isPlace && cwd !== "." ? alsoUnder(cwd, pieces) : pieces).map(({ text }) => text)
    },
    verb: "mentions",
    noun: "protected path",
    reportsOpaqueTokens: true
  })
}
