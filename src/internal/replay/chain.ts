// Turns an event into a line of the hash chain, and a line back into a verified entry. Storage is handled elsewhere.
import { ensure } from "../core/fault.js"
import { digest } from "./digest.js"
import {
  type LogEntry,
  type EntryContext,
  type LogEvent,
  eventOf,
  formatName,
  hasAdditions,
  maxLineBytes,
  pastLineLimit,
  type Roots,
  storedSessionIn,
  type StoredCheck
} from "./format.js"
import { makeHeldLists, makeListHasher } from "./lists.js"
import { type CheckForms, formsOfNew, formsOfStored, type HistoryMasks, holdLists } from "./sessions.js"
import { entryShape } from "./shapes.js"
import { makeRecentTexts, packTexts, unpackTexts } from "./texts.js"

/** The chain always starts from the hash of version 1's header, so that a run's hash does not depend on the version. */
const firstHash: string = digest({ format: formatName, version: 1 })

/**
 * An event that is about to be logged. The chain masks a check's earlier calls itself, so that it masks each only once.
 */
export type NewEvent = LogEvent & { readonly history?: HistoryMasks }

export interface ChainLine {
  /** The entry's number, counted from 1. */
  readonly entry: number
  readonly hash: string
  /**
   * The line's JSON, without a line feed. It is well-formed Unicode and has no NUL. It must be stored exactly as it is.
   */
  readonly text: string
}

export interface Verified {
  /** The entry's number, counted from 1. */
  readonly number: number
  readonly entry: LogEntry
  /** Present if the entry is a check. */
  readonly forms: CheckForms | undefined
}

/** The state at the end of a log. A writer continues with the same chain that verified the existing lines. */
export interface Chain {
  readonly entries: () => number
  readonly hash: () => string
  /**
   * Makes the next line. The chain advances only when `commit` is called, after the line is stored. Throws a `Fault`.
   */
  readonly link: (event: NewEvent, context: EntryContext) => ChainLine & { readonly commit: () => void }
  /**
   * Verifies the next line, given as parsed JSON, and advances. After it has thrown a `Fault`, the chain is unusable.
   */
  readonly follow: (json: unknown) => Verified
}

const ensureShape = (json: unknown): LogEntry => {
  const complaint = entryShape(json)
  ensure(complaint === undefined, `entry${complaint}`)
  return json as LogEntry
}

/**
 * Starts a chain. Given `end`, it continues a log without reading it, and so has to store each conversation once more.
 */
export const makeChain = (
  end: { readonly entries: number; readonly hash: string } = { entries: 0, hash: firstHash }
): Chain => {
  const [hashList, held] = [makeListHasher(), makeHeldLists()]
  let recent = makeRecentTexts()
  let { entries, hash } = end
  let hasUnstoredLine = false

  const nextHash = (event: LogEvent, forms: CheckForms | undefined, roots: Roots): string =>
    digest({ previous: hash, entry: forms === undefined ? event : { ...event, request: forms.covered } }, roots)

  const moveOn = (next: string, forms: CheckForms | undefined): void => {
    if (forms !== undefined) holdLists(forms, held)
    hash = next
    entries++
  }

  const withTexts = (request: StoredCheck, change: typeof packTexts): StoredCheck =>
    "input" in request && hasAdditions(storedSessionIn(request))
      ? { ...request, input: change(request.input, recent) }
      : request

  const link: Chain["link"] = ({ history, ...given }, context) => {
    // Readers will never see a line that was not stored, so later lines must not refer to its texts.
    if (hasUnstoredLine) recent = makeRecentTexts()
    hasUnstoredLine = true
    const forms = given.type === "check" ? formsOfNew(given.request, context.roots, hashList, held, history) : undefined
    const next = nextHash(given, forms, context.roots)
    const event = forms === undefined ? given : ({ ...given, request: withTexts(forms.stored, packTexts) } as LogEvent)
    // The shape is checked before writing, because a line that the reader refuses makes every later line unreadable.
    const text = JSON.stringify(ensureShape({ ...event, context, hash: next }))
    ensure(text.length * 3 < maxLineBytes || Buffer.byteLength(text) < maxLineBytes, pastLineLimit)
    const commit = (): void => {
      hasUnstoredLine = false
      moveOn(next, forms)
    }
    return { entry: entries + 1, hash: next, text, commit }
  }

  const follow: Chain["follow"] = (json) => {
    const stored = ensureShape(json)
    const entry = stored.type === "check" ? { ...stored, request: withTexts(stored.request, unpackTexts) } : stored
    const forms = entry.type === "check" ? formsOfStored(entry.request, entry.context.roots) : undefined
    ensure(
      nextHash(eventOf(entry), forms, entry.context.roots) === entry.hash,
      "its hash does not match, so it was changed or moved, or an entry before it was removed"
    )
    moveOn(entry.hash, forms)
    return { number: entries, entry, forms }
  }

  return { entries: () => entries, hash: () => hash, link, follow }
}
