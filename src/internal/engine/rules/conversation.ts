// Supplies the `transcript` source. Every check in a conversation carries all the earlier calls. If they come from a
// `CallHistory`, the results for the earlier calls are cached, and only the new calls are processed.
import { lineageOf } from "../../core/callHistory.js"
import type { Session } from "../../core/request.js"
import { isObject } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { identity, type Index, type Item, type List, listOf } from "./items.js"

const callViews = (calls: ReadonlyArray<unknown>, from: number): Array<unknown> => {
  spend(1000 * (calls.length - from))
  return calls.slice(from).flatMap((call, i) => {
    if (!isObject(call) || !("name" in call)) return []
    const { name, succeeded } = call
    const [index, args] = [from + i, call.args ?? {}]
    return typeof succeeded === "boolean" ? { index, name, args, succeeded } : { index, name, args }
  })
}

const messageViews = (messages: ReadonlyArray<unknown>): Array<unknown> => {
  spend(1000 * messages.length)
  return messages.flatMap((message, index) => {
    if (!isObject(message) || !("text" in message)) return []
    const { text, timestampMs } = message
    return typeof timestampMs === "number" ? { index, text, timestampMs } : { index, text }
  })
}

/** The cached results of one reader for a call history. `calls` counts the calls that they cover. */
interface CachedResults<A> {
  calls: number
  readonly made: Array<A>
  readonly index: Index
}

/** Brings the cached results of `reader` up to date. `more` computes the results for the calls from an index onward. */
const follow = <A>(
  calls: ReadonlyArray<unknown>,
  reader: unknown,
  more: (from: number) => ReadonlyArray<A> | undefined,
  addToIndex?: (index: Index, added: A) => void
): CachedResults<A> | undefined => {
  const derived = lineageOf(calls)?.derived
  const known = derived?.get(reader) as CachedResults<A> | undefined
  const progress: CachedResults<A> = known && known.calls <= calls.length ? known : { calls: 0, made: [], index: {} }
  const added = more(progress.calls)
  if (added === undefined) return undefined
  // The deadline may stop the loop below halfway. `Infinity` makes sure that half-updated results are never reused.
  progress.calls = Infinity
  for (const each of added) {
    progress.made.push(each)
    addToIndex?.(progress.index, each)
  }
  progress.calls = calls.length
  derived?.set(reader, progress)
  return progress
}

/** Makes the transcript's list. Its one item is costly, so it is built only if a pipeline asks for it. */
export const transcriptOf = ({ toolCalls, userMessages }: Session, observedAtMs: number, unattended: boolean): List => {
  let items: ReadonlyArray<Item> | undefined
  const snapshot = (): unknown => ({
    observedAtMs,
    userMessages: messageViews(unattended ? [] : userMessages),
    toolCalls: follow(toolCalls, callViews, (from) => callViews(toolCalls, from))!.made
  })
  return {
    finishedCalls: toolCalls,
    get items() {
      return (items ??= listOf("transcript", snapshot()).items)
    }
  }
}

const indexItem = ({ keys, values }: Index, { key, value }: Item): void => {
  keys?.add(key)
  values?.add(identity(value))
}

/**
 * Runs steps that start with `toolUses` and treat each call separately. Only calls that are new since the last check go
 * through the steps, and the result covers all calls so far.
 */
export const followingCalls =
  (apply: (items: ReadonlyArray<Item>) => ReadonlyArray<Item> | undefined) =>
  (calls: ReadonlyArray<unknown>): List | undefined => {
    const more = (from: number) =>
      apply(listOf("transcript", { userMessages: [], toolCalls: callViews(calls, from) }).items)
    const progress = follow(calls, apply, more, indexItem)
    return progress && { items: progress.made, index: progress.index }
  }
