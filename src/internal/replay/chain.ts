// From an event to a chained line, and from a line to a verified entry. Where the lines are kept is not known here.
import { ensure } from "../core/fault.js"
import { digest } from "./digest.js"
import {
  type Entry,
  type EntryContext,
  type Event,
  eventOf,
  formatName,
  hasAdditions,
  maxLineBytes,
  needsVersion2,
  pastLineLimit,
  type Roots,
  sessionIn,
  type StoredCheck
} from "./format.js"
import { makeHeldLists, makeListHasher } from "./lists.js"
import { type CheckForms, formsOfNew, formsOfStored, holdLists } from "./sessions.js"
import { entryShape } from "./shapes.js"
import { makeRecentTexts, packTexts, unpackTexts } from "./texts.js"

/** Every version starts from the first one's header, so that a run's hash does not depend on the version. */
const firstHash: string = digest({ format: formatName, version: 1 })

export interface Line {
  /** The entry's number, counted from 1. */
  readonly entry: number
  readonly hash: string
  /** JSON, with no line feed. It is well-formed and has no NUL, and must be kept exactly. */
  readonly text: string
}

export interface Verified {
  /** Counted from 1. */
  readonly number: number
  readonly entry: Entry
  /** For a check. */
  readonly forms: CheckForms | undefined
}

/** The end of a log. A writer takes over the chain that has followed the existing lines. */
export interface Chain {
  readonly entries: () => number
  readonly hash: () => string
  /** The next line. The chain moves on only at `commit`, once the line is stored. It throws a `Fault`. */
  readonly link: (event: Event, context: EntryContext) => Line & { readonly commit: () => void }
  /** Verifies the next line, given as parsed JSON, and moves on. It throws a `Fault`, after which the chain is spent. */
  readonly follow: (json: unknown) => Verified
  /** From now on, an entry that version 1 cannot hold says so. */
  readonly markNewerEntries: () => void
}

const ensureShape = (json: unknown): Entry => {
  const complaint = entryShape(json)
  ensure(complaint === undefined, `entry${complaint}`)
  return json as Entry
}

/** Given the end of a log, it continues that without having read it, and so stores each history once more. */
export const makeChain = (
  end: { readonly entries: number; readonly hash: string } = { entries: 0, hash: firstHash }
): Chain => {
  const [hashList, held] = [makeListHasher(), makeHeldLists()]
  let recent = makeRecentTexts()
  let { entries, hash } = end
  let hasUnstoredLine = false
  let marksNewer = false

  const nextHash = (event: Event, forms: CheckForms | undefined, roots: Roots): string =>
    digest({ previous: hash, entry: forms === undefined ? event : { ...event, request: forms.covered } }, roots)

  const moveOn = (next: string, forms: CheckForms | undefined): void => {
    if (forms !== undefined) holdLists(forms, held)
    hash = next
    entries++
  }

  const withTexts = (request: StoredCheck, change: typeof packTexts): StoredCheck =>
    "input" in request && hasAdditions(sessionIn(request))
      ? { ...request, input: change(request.input, recent) }
      : request

  const link: Chain["link"] = (given, context) => {
    // No reader will see the texts of a line that was not stored, so none may be referred to.
    if (hasUnstoredLine) recent = makeRecentTexts()
    hasUnstoredLine = true
    const forms = given.type === "check" ? formsOfNew(given.request, context.roots, hashList, held) : undefined
    const next = nextHash(given, forms, context.roots)
    const event = forms === undefined ? given : ({ ...given, request: withTexts(forms.stored, packTexts) } as Event)
    const marked = marksNewer && needsVersion2(event) ? { ...context, version: 2 } : context
    // One line that the reader would refuse would cost every line after it.
    const text = JSON.stringify(ensureShape({ ...event, context: marked, hash: next }))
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

  return { entries: () => entries, hash: () => hash, link, follow, markNewerEntries: () => void (marksNewer = true) }
}
