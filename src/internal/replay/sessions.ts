// The three forms of a check that has a session: as it is stored, as the chain covers it, and as replay looks it up.
import type { FinishedCall } from "../core/history.js"
import { digest } from "./digest.js"
import {
  isAddition,
  type Roots,
  sessionIn,
  type StoredCheck,
  type StoredList,
  type UserMessage,
  withLists
} from "./format.js"
import { type HashList, type HeldLists, runningHashes } from "./lists.js"
import { redactCall } from "./redact/calls.js"
import { secretsOf } from "./redact/secrets.js"

interface ListForms {
  readonly stored: StoredList<unknown>
  readonly covered: unknown
  /** The running hashes of a long list, from the item that it continues to its end. */
  readonly hashes: ReadonlyArray<string>
}

export interface CheckForms {
  readonly stored: StoredCheck
  readonly covered: StoredCheck
  readonly lists?: Readonly<Record<"userMessages" | "toolCalls", ListForms>>
}

/** Drops the one clock in an input. No verdict depends on it: an unattended judge reads no user message. */
const withoutClock = ({ text }: UserMessage): unknown => ({ text })

const asItIs = <A>(value: A): A => value

const formsOf = (request: StoredCheck, userMessages: ListForms, toolCalls: ListForms): CheckForms => ({
  stored: withLists(request, { userMessages: userMessages.stored, toolCalls: toolCalls.stored }),
  covered: withLists(request, { userMessages: userMessages.covered, toolCalls: toolCalls.covered }),
  lists: { userMessages, toolCalls }
})

/** For a request as it was made, whose lists are whole. */
export const formsOfNew = (request: StoredCheck, roots: Roots, hashList: HashList, held: HeldLists): CheckForms => {
  const session = sessionIn(request)
  if (session === undefined) return { stored: request, covered: request }

  const { redact } = request
  const setting = [...roots, "", ...(redact ?? [])].join("\0")
  const storedCall = (call: FinishedCall): FinishedCall => (redact ? redactCall(call, secretsOf(redact), roots) : call)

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

  return formsOf(
    request,
    shorten("userMessages", session.userMessages, asItIs, withoutClock),
    shorten("toolCalls", session.toolCalls, storedCall, storedCall)
  )
}

/** For a request that was read from a log. */
export const formsOfStored = (request: StoredCheck, roots: Roots): CheckForms => {
  const session = sessionIn(request)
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

/**
 * Equal for equal requests, however their lists were stored. A diff's `files` are left out, as the disk is: which of
 * them come with it depends on the config, and version 1 has none.
 */
export const requestKey = ({ covered, lists }: CheckForms, roots: Roots): string => {
  if (lists === undefined) return digest({ ...covered, files: undefined }, roots)
  const hashOf = (list: ListForms) =>
    (Array.isArray(list.covered) ? runningHashes(list.covered, roots) : list.hashes).at(-1)
  return digest(
    withLists(covered, { userMessages: hashOf(lists.userMessages), toolCalls: hashOf(lists.toolCalls) }),
    roots
  )
}
