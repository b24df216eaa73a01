import { ensure } from "../../core/fault.js"
import type { FileChange, FileVersions, Input, Roster, ToolCall } from "../../core/request.js"
import { isName, isObject, isString, own } from "../../core/values.js"

/** A change whose text is not in the patch, because the file is binary, or was moved or copied to this path. */
export interface Unshown {
  readonly kind: FileChange["kind"]
  readonly path: string
  readonly source?: { readonly path: string; readonly isKept: boolean }
  /** The file's new version, still encoded, if a binary patch includes it. */
  readonly literal?: ReadonlyArray<string> | undefined
}

export interface ProposedCall extends ToolCall {
  readonly unshown?: Unshown
}

/**
 * A second way to read an ambiguous patch. If these calls would be blocked, the patch is refused, and `doubt` is the
 * reason given.
 */
export interface OtherReading {
  readonly toolCalls: ReadonlyArray<ProposedCall>
  readonly doubt: string
}

/** What the rules are applied to: a caller's input, or the tool calls that a diff stands for. */
export interface Proposal extends Input {
  readonly surface: "session" | "change-set"
  readonly toolCalls: ReadonlyArray<ProposedCall>
  readonly tools: Roster
  readonly files?: FileVersions | undefined
  /** Paths that were changed earlier in the same piece of work, and are not judged again. */
  readonly alsoChanged?: ReadonlyArray<string> | undefined
  readonly otherReading?: OtherReading | undefined
}

export const defaultRoster: Roster = { mutating: ["staged-write", "staged-delete"], shell: [], commandArgs: [] }

export const ensureRosterNames = (roster: Roster): void => {
  for (const key of ["mutating", "shell", "commandArgs"] as const) {
    const names = roster[key]
    ensure(names.length === 0 || names.some(isName), `input carries a tools.${key} roster with only empty names`)
  }
}

export const proposalOf = ({ toolCalls, tools = defaultRoster, actor, session }: Input): Proposal => {
  ensureRosterNames(tools)
  // Empty names are dropped, so that they match no tool and no argument.
  const [mutating, shell, commandArgs] = [
    tools.mutating.filter(isName),
    tools.shell.filter(isName),
    tools.commandArgs.filter(isName)
  ]
  return { surface: "session", toolCalls, tools: { mutating, shell, commandArgs }, actor, session }
}

/** Returns the command lines of a shell call, or `undefined` for any other call. */
export const commandLines = ({ name, args }: ToolCall, tools: Roster): ReadonlyArray<string> | undefined => {
  if (!tools.shell.includes(name)) return undefined
  return isObject(args) ? tools.commandArgs.map((key) => own(args, key)).filter(isString) : []
}
