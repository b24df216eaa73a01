// The `transcript` source. Every check of a conversation carries all its calls, so where they come from a `History`,
// what has been made of the earlier ones is kept, and only the new ones are read.
import { type History, historyOf } from "../../core/history.js"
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

/** What one reader has made of the first `calls` calls of a history. */
interface Progress<A> {
  calls: number
  readonly made: Array<A>
  readonly index: Index
}

/** Keeps what is `made` of a history's calls, and asks `more` for what comes of those from a position on. */
const makeFollower = <A>(addToIndex?: (index: Index, added: A) => void) => {
  const byHistory = new WeakMap<History, Progress<A>>()
  return (calls: ReadonlyArray<unknown>, more: (from: number) => ReadonlyArray<A> | undefined) => {
    const history = historyOf(calls)
    const known = history && byHistory.get(history)
    const progress: Progress<A> = known && known.calls <= calls.length ? known : { calls: 0, made: [], index: {} }
    const added = more(progress.calls)
    if (added === undefined) return undefined
    // The deadline may stop this midway. Progress that is ahead of every history is never used again.
    progress.calls = Infinity
    for (const each of added) {
      progress.made.push(each)
      addToIndex?.(progress.index, each)
    }
    progress.calls = calls.length
    if (history !== undefined) byHistory.set(history, progress)
    return progress
  }
}

const followViews = makeFollower<unknown>()

/** The snapshot is built only for a pipeline that needs it whole. */
export const transcriptOf = ({ toolCalls, userMessages }: Session, observedAtMs: number, unattended: boolean): List => {
  let items: ReadonlyArray<Item> | undefined
  const snapshot = (): unknown => ({
    observedAtMs,
    userMessages: messageViews(unattended ? [] : userMessages),
    toolCalls: followViews(toolCalls, (from) => callViews(toolCalls, from))!.made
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

/** For steps that start with `toolUses` and treat each call alone: what they make of all the calls so far. */
export const followingCalls = (
  apply: (items: ReadonlyArray<Item>) => ReadonlyArray<Item> | undefined
): ((calls: ReadonlyArray<unknown>) => List | undefined) => {
  const follow = makeFollower(indexItem)
  return (calls) => {
    const progress = follow(calls, (from) =>
      apply(listOf("transcript", { userMessages: [], toolCalls: callViews(calls, from) }).items)
    )
    return progress && { items: progress.made, index: progress.index }
  }
}
