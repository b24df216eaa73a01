import { ensure } from "../../core/fault.js"
import type { FileChange, FileVersions, Input, Roster, ToolCall } from "../../core/request.js"
import { isName, isObject, isString, own } from "../../core/values.js"

/** A change whose text a patch does not hold: that of a binary file, or of one that was moved or copied here. */
export interface Unshown {
  readonly kind: FileChange["kind"]
  readonly path: string
  readonly source?: { readonly path: string; readonly isKept: boolean }
  /** The new version, still encoded, where a binary patch holds it. */
  readonly literal?: ReadonlyArray<string> | undefined
}

export interface ProposedCall extends ToolCall {
  readonly unshown?: Unshown
}

/** What a patch may also mean. It is refused with the `doubt` if that would be blocked. */
export interface OtherReading {
  readonly toolCalls: ReadonlyArray<ProposedCall>
  readonly doubt: string
}

/** What the judges see: an input, or the calls that a diff stands for. */
export interface Proposal extends Input {
  readonly surface: "session" | "change-set"
  readonly toolCalls: ReadonlyArray<ProposedCall>
  readonly tools: Roster
  readonly files?: FileVersions | undefined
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
  // An empty name matches nothing.
  const [mutating, shell, commandArgs] = [
    tools.mutating.filter(isName),
    tools.shell.filter(isName),
    tools.commandArgs.filter(isName)
  ]
  return { surface: "session", toolCalls, tools: { mutating, shell, commandArgs }, actor, session }
}

/** A shell call's command lines; `undefined` for any other call. */
export const commandLines = ({ name, args }: ToolCall, tools: Roster): ReadonlyArray<string> | undefined => {
  if (!tools.shell.includes(name)) return undefined
  return isObject(args) ? tools.commandArgs.map((key) => own(args, key)).filter(isString) : []
}
