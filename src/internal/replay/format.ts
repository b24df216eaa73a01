// What a log holds. Every later release must read it, so nothing here may be removed or narrowed.
import type { CovenantInput } from "../../CovenantInput.js"
import type { FinishedCall } from "../core/history.js"
import type { Finding, JudgeFault, NoAnswer } from "../core/outcome.js"
import type { FileVersions } from "../core/request.js"

export const formatName = "polydeukes-effect/replay-log"

/** The first line of a new file, with its line feed. */
export const headerLine: string = `${JSON.stringify({ format: formatName, version: 2 })}\n`

/** Room for the largest request and the largest outcome, escaped. */
export const maxLineBytes: number = 256 * 1024 * 1024

export const pastLineLimit = "it is larger than the limit of 256 MiB"

type Values = Readonly<Record<string, string>>

/** A long list of a session, as what it adds to one that the log already holds. */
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

export interface StoredSession extends Omit<NonNullable<CovenantInput["session"]>, "userMessages" | "toolCalls"> {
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
  // The alphabet without a slash, in which no root can seem to appear.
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

/** `step` is the count of executed nodes, this one included. */
interface AtNode {
  readonly step: number
  readonly name: string
}

/** The part of an entry that the chain covers. */
export type Event =
  | { readonly type: "check"; readonly request: StoredCheck; readonly outcome: StoredVerdict }
  | { readonly type: "search"; readonly request: StoredSearch; readonly outcome: StoredSearchResult }
  /** A person said yes to the Blocked check that has this number. */
  | { readonly type: "approval"; readonly entry: number }
  | { readonly type: "start"; readonly pipeline: string; readonly inputs: Values }
  | ({ readonly type: "step" } & AtNode)
  | ({ readonly type: "intent"; readonly args: Values } & AtNode)
  | ({ readonly type: "result"; readonly outcome: { readonly values: Values } | StepFailure } & AtNode)
  | { readonly type: "iteration"; readonly step: number; readonly timedOut: boolean }
  | ({ readonly type: "end"; readonly status: Status; readonly reason?: string | undefined } & AtNode)

/** A root with its links resolved, and then as it was given if that differs. */
export type Roots = readonly [string, ...Array<string>]

/** When and where an entry was made. It is outside the chain. */
export interface EntryContext {
  readonly time: string
  readonly roots: Roots
  readonly elapsedMs?: number | undefined
  /** Marks an entry that needs version 2, in a file whose header says 1. */
  readonly version?: 2 | undefined
}

export type Entry = Event & { readonly context: EntryContext; readonly hash: string }

export const eventOf = ({ context: _context, hash: _hash, ...event }: Entry): Event => event

export const isAddition = <Item>(list: StoredList<Item>): list is Addition<Item> => !Array.isArray(list)

export const sessionIn = (request: StoredCheck): StoredSession | undefined =>
  "input" in request ? request.input.session : undefined

export const hasAdditions = (session: StoredSession | undefined): session is StoredSession =>
  session !== undefined && (isAddition(session.toolCalls) || isAddition(session.userMessages))

/** The request with other lists in its session. The order of keys stays. */
export const withLists = (request: StoredCheck, lists: Record<"userMessages" | "toolCalls", unknown>): StoredCheck =>
  "input" in request
    ? { ...request, input: { ...request.input, session: { ...request.input.session, ...lists } as StoredSession } }
    : request

export const needsVersion2 = (event: Event): boolean => {
  if (event.type !== "check") return event.type === "approval"
  const { request, outcome } = event
  const newKeys = ["findings" in outcome, "fault" in outcome, "files" in request, "redact" in request]
  return newKeys.includes(true) || hasAdditions(sessionIn(request))
}
