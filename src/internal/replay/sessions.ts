// A check with a session has two forms: `stored` is written to the log, and `covered` is hashed into the chain.
import type { FinishedCall } from "../core/callHistory.js"
import {
  isAddition,
  type Roots,
  storedSessionIn,
  type StoredCheck,
  type StoredList,
  type UserMessage,
  withLists
} from "./format.js"
import { type HashList, type HeldLists, runningHashes } from "./lists.js"

export interface ListForms {
  readonly stored: StoredList<unknown>
  readonly covered: unknown
  /** The running hashes of a long list, from the last item that was already stored to the end. */
  readonly hashes: ReadonlyArray<string>
}

export interface CheckForms {
  readonly stored: StoredCheck
  readonly covered: StoredCheck
  readonly lists?: Readonly<Record<"userMessages" | "toolCalls", ListForms>>
}

/**
 * Drops the timestamp, so that equal runs hash equally. No verdict depends on it, because an unattended judge reads no
 * user messages.
 */
export const withoutClock = ({ text }: UserMessage): unknown => ({ text })

const asItIs = <A>(value: A): A => value

const formsOf = (request: StoredCheck, userMessages: ListForms, toolCalls: ListForms): CheckForms => ({
  stored: withLists(request, { userMessages: userMessages.stored, toolCalls: toolCalls.stored }),
  covered: withLists(request, { userMessages: userMessages.covered, toolCalls: toolCalls.covered }),
  lists: { userMessages, toolCalls }
})

/** Masks the items of a session for storing. While `version` stays the same, equal items must give equal results. */
export interface HistoryMasks {
  readonly version: number
  readonly message: <A>(message: A) => A
  readonly call: (call: FinishedCall) => FinishedCall
}

/** Computes both forms of a new request, whose lists are whole. */
export const formsOfNew = (
  request: StoredCheck,
  roots: Roots,
  hashList: HashList,
  held: HeldLists,
  { version, message, call }: HistoryMasks = { version: 0, message: asItIs, call: asItIs }
): CheckForms => {
  const session = storedSessionIn(request)
  if (session === undefined) return { stored: request, covered: request }

  const setting = [...roots, version].join("\0")

  const shorten = <Item>(
    name: string,
    list: StoredList<Item>,
    stored: (item: Item) => Item,
    covered: (item: Item) => unknown
  ): ListForms => {
    const items = list as ReadonlyArray<Item>
    const hashes = hashList(items, { roots, setting: name + setting, covered })
    if (hashes === undefined) return { stored: items.map(stored), covered: items.map(covered), hashes: [] }
    let kept = items.length
    while (kept > 0 && !held.has(hashes[kept - 1]!)) kept--
    const after = hashes[kept - 1]
    return {
      stored: { after, add: items.slice(kept).map(stored) },
      covered: { after, hash: hashes[items.length - 1] },
      hashes: hashes.slice(Math.max(kept - 1, 0), items.length)
    }
  }

  // A new call is both hashed and stored, and masking it is slow.
  const masked = new Map<FinishedCall, FinishedCall>()
  const maskedOnce = (each: FinishedCall): FinishedCall => masked.get(each) ?? masked.set(each, call(each)).get(each)!
  return formsOf(
    request,
    shorten("userMessages", session.userMessages, message, (each) => message(withoutClock(each))),
    shorten("toolCalls", session.toolCalls, maskedOnce, maskedOnce)
  )
}

/** Computes both forms of a request that was read from a log. */
export const formsOfStored = (request: StoredCheck, roots: Roots): CheckForms => {
  const session = storedSessionIn(request)
  if (session === undefined) return { stored: request, covered: request }

  const read = <Item>(stored: StoredList<Item>, covered: (item: Item) => unknown): ListForms => {
    if (!isAddition(stored)) return { stored, covered: stored.map(covered), hashes: [] }
    const { after, add } = stored
    const hashes = [...(after === undefined ? [] : [after]), ...runningHashes(add.map(covered), roots, after)]
    return { stored, covered: { after, hash: hashes.at(-1) }, hashes }
  }

  return formsOf(request, read(session.userMessages, withoutClock), read(session.toolCalls, asItIs))
}

export const holdLists = ({ lists }: CheckForms, held: HeldLists): void => {
  if (lists === undefined) return
  held.hold(lists.userMessages.hashes)
  held.hold(lists.toolCalls.hashes)
}
