// The contents of a replay log. Every later release must read old logs, so nothing here may be removed or narrowed.
import type { CovenantInput } from "../../CovenantInput.js"
import type { FinishedCall } from "../core/callHistory.js"
import type { Finding, JudgeFault, NoAnswer } from "../core/outcome.js"
import type { FileVersions } from "../core/request.js"

export const formatName = "polydeukes-effect/replay-log"

/** Each version only adds to the previous one, so any kind of entry can be appended to a log of any version. */
export const versions: ReadonlyArray<number> = [1, 2, 3]

export const headerOf = (version: number): string => JSON.stringify({ format: formatName, version })

/** The first line of a new file, with its line feed. */
export const headerLine: string = `${headerOf(versions.at(-1)!)}\n`

/** A line this long has room for the largest request and the largest outcome, with JSON's escapes. */
export const maxLineBytes: number = 256 * 1024 * 1024

export const pastLineLimit = "it is larger than the limit of 256 MiB"

type StoredValues = Readonly<Record<string, string>>

/** A long list from a session, stored as the items that it adds to a list which is already in the log. */
export interface Addition<Item> {
  /** The hash of the earlier items, if there are any. */
  readonly after?: string | undefined
  readonly add: ReadonlyArray<Item>
}

export type StoredList<Item> = ReadonlyArray<Item> | Addition<Item>

export interface UserMessage {
  readonly text: string
  readonly timestampMs?: number | undefined
}

interface StoredSession extends Omit<NonNullable<CovenantInput["session"]>, "userMessages" | "toolCalls"> {
  readonly userMessages: StoredList<UserMessage>
  readonly toolCalls: StoredList<FinishedCall>
}

export interface StoredInput extends Omit<CovenantInput, "session"> {
  readonly session?: StoredSession | undefined
}

export type StoredCheck = {
  readonly enforce: "block" | "advise"
  readonly configLayer?: string | undefined
  /** The globs of the files whose text was left out of this entry. */
  readonly redact?: ReadonlyArray<string> | undefined
} & (
  | { readonly input: StoredInput }
  | { readonly diff: string; readonly files?: FileVersions | undefined }
  // A diff that is not UTF-8. Base64url has no slash, so nothing in it can be mistaken for the project's root.
  | { readonly diffBase64url: string; readonly files?: FileVersions | undefined }
)

export interface StoredSearch {
  readonly query: string
  readonly limit?: number | undefined
}

type Findings = ReadonlyArray<Finding> | undefined

export type StoredVerdict =
  | { readonly _tag: "Upheld"; readonly advisories: string; readonly findings?: Findings }
  | {
      readonly _tag: "Blocked"
      readonly reason: string
      readonly findings?: Findings
      readonly fault?: JudgeFault | undefined
    }
  | { readonly _tag: "Unjudged"; readonly kind: NoAnswer["kind"]; readonly reason: string }

export interface CommandEnding {
  readonly _tag: StoredVerdict["_tag"]
  readonly rules: ReadonlyArray<string>
}

export type StoredSearchResult =
  | { readonly _tag: "Found"; readonly hits: ReadonlyArray<unknown> }
  | { readonly _tag: "Empty" }
  | { readonly _tag: "Unavailable"; readonly kind: NoAnswer["kind"]; readonly reason: string }

export const failureStatuses = ["Failed", "Blocked", "Unjudged"] as const

export const statuses = ["Succeeded", ...failureStatuses, "Suspended", "Interrupted"] as const

export type Status = (typeof statuses)[number]

export interface StepFailure {
  readonly status: (typeof failureStatuses)[number]
  readonly error: string
}

/** The pipeline node that an event is about. `step` counts the nodes executed so far, including this one. */
interface AtNode {
  readonly step: number
  readonly name: string
}

/** The part of an entry that is hashed into the chain. */
export type LogEvent =
  | { readonly type: "check"; readonly request: StoredCheck; readonly outcome: StoredVerdict }
  | { readonly type: "search"; readonly request: StoredSearch; readonly outcome: StoredSearchResult }
  /** A person approved the Blocked check whose number is `entry`. */
  | { readonly type: "approval"; readonly entry: number }
  /** The final verdict on a command, after its changes were judged. `entry` is the number of the check of its text. */
  | { readonly type: "command"; readonly entry: number; readonly command: string; readonly outcome: CommandEnding }
  | { readonly type: "start"; readonly pipeline: string; readonly inputs: StoredValues }
  | ({ readonly type: "step" } & AtNode)
  | ({ readonly type: "intent"; readonly args: StoredValues } & AtNode)
  | ({ readonly type: "result"; readonly outcome: { readonly values: StoredValues } | StepFailure } & AtNode)
  | { readonly type: "iteration"; readonly step: number; readonly timedOut: boolean }
  | ({ readonly type: "end"; readonly status: Status; readonly reason?: string | undefined } & AtNode)

/** The root with its links resolved, followed by the root as it was given, if that differs. */
export type Roots = readonly [string, ...Array<string>]

/** When and where an entry was made. The context is not hashed into the chain. */
export interface EntryContext {
  readonly time: string
  readonly roots: Roots
  readonly elapsedMs?: number | undefined
  /**
   * Set if some of a check's text was redacted. It holds a hash of each rule, so a rejudge can tell which rules
   * changed.
   */
  readonly rules?: ReadonlyArray<string> | undefined
  /**
   * A released writer put this field in entries that it appended to older logs. It is accepted so that those logs open.
   */
  readonly version?: 2 | undefined
}

export type LogEntry = LogEvent & { readonly context: EntryContext; readonly hash: string }

export const eventOf = ({ context: _context, hash: _hash, ...event }: LogEntry): LogEvent => event

export const isAddition = <Item>(list: StoredList<Item>): list is Addition<Item> => !Array.isArray(list)

export const storedSessionIn = (request: StoredCheck): StoredSession | undefined =>
  "input" in request ? request.input.session : undefined

export const hasAdditions = (session: StoredSession | undefined): session is StoredSession =>
  session !== undefined && (isAddition(session.toolCalls) || isAddition(session.userMessages))

/** Replaces the lists in the request's session, and keeps the order of the keys. */
export const withLists = (request: StoredCheck, lists: Record<"userMessages" | "toolCalls", unknown>): StoredCheck =>
  "input" in request
    ? { ...request, input: { ...request.input, session: { ...request.input.session, ...lists } as StoredSession } }
    : request
