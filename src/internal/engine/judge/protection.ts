import { homedir } from "node:os"
import { posix } from "node:path"
import type { Config } from "../config/config.js"
import type { ProtectedEntry, EntryMatcher } from "../config/entries.js"
import type { ToolCall } from "../../core/request.js"
import {
  isAtOrBelow,
  namesSomething,
  piecesOf,
  placeOf,
  segmentsOf,
  startsAtHome,
  stringsIn
} from "../runtime/paths.js"
import type { Run } from "../runtime/run.js"
import type { LexedLine } from "../shell/lexer.js"
import { type BuiltInBreak, referencesIn } from "../shell/mentions.js"
import type { ProposedCall } from "./input.js"

/** Returns the path that the call is known to write, if it comes with a file change. */
export const provenPath = ({ fileChange }: ToolCall): string | undefined =>
  fileChange !== undefined && namesSomething(fileChange.path) ? fileChange.path : undefined

const liesOutside = (root: string, path: string): boolean => {
  if (!path.startsWith("/") && !path.includes("..")) return false
  const segments = segmentsOf(path)
  // The name before a `..` could be a link, so such a path is not known to be outside.
  const firstName = segments.findIndex((segment) => segment !== "." && segment !== "..")
  if (firstName >= 0 && segments.includes("..", firstName)) return false
  return posix.relative(root, posix.resolve(root, path)).split("/", 1)[0] === ".."
}

export const reachesOutside = ({ text, segments }: ProtectedEntry): boolean =>
  text.startsWith("/") || segments[0] === ".." || startsAtHome.test(text)

/**
 * Compared as text, an entry such as `~/.ssh` would match no real path. So the returned config also compares entries
 * outside the root by their absolute paths.
 */
export const withPlacedEntries = (config: Config, { root, env }: Run): Config => {
  const outside = config.entries.filter(reachesOutside)
  if (outside.length === 0) return config
  const home = env.HOME ?? homedir()
  const places = outside.map((entry) => [entry, placeOf(entry.text, root, home)] as const)
  const entriesAt: EntryMatcher = (given) => {
    const paths = [...given]
    const found = new Set(config.entriesAt(paths))
    for (const path of paths) {
      const absolute = placeOf(path, root, home)
      for (const [entry, place] of places) {
        // An entry for a folder that contains the root is not meant to protect the whole project.
        const isProject = isAtOrBelow(root, place) && isAtOrBelow(absolute, root)
        if (isAtOrBelow(absolute, place) && !isProject) found.add(entry)
      }
    }
    return config.entries.filter((entry) => found.has(entry))
  }
  return { ...config, entriesAt }
}

/** The built-in rule `self-mod`. It checks a call of a file-changing tool against the protected entries. */
export const judgeMutation = (call: ProposedCall, entriesAt: EntryMatcher, root: string): Array<BuiltInBreak> => {
  const path = provenPath(call)
  const breakOn = ({ text }: ProtectedEntry): BuiltInBreak => ({
    subject: text,
    reason: `${call.name} would modify protected path ${path ?? text}`,
    path: path ?? call.unshown?.path
  })
  if (path === undefined) {
    const pieces = piecesOf(stringsIn(call.args))
    // A binary file's path is also matched whole. Splitting it into pieces would miss an entry with a space or a
    // bracket.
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

/** The built-in rule `shell-mod`. It checks a shell call against the protected entries. */
export const judgeShell = (
  call: ToolCall,
  lines: ReadonlyArray<LexedLine>,
  entriesAt: EntryMatcher
): Array<BuiltInBreak> => {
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
