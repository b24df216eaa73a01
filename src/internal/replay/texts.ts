// The text of a written file appears many times: as an argument, in the file change, among the next check's earlier
// calls, and as the old text of a later edit. To save space, an entry that continues a session replaces a recently
// stored text with a number, which says how many texts back it is.
import { fail } from "../core/fault.js"
import { type Fields, isObject, isString, isStrings } from "../core/values.js"
import { isAddition, type StoredInput } from "./format.js"

// These three limits are part of the format, because a reader must keep exactly the texts that a writer may refer to.
const shortestText = 128
const mostTexts = 1024
const mostCharacters = 8 * 1024 * 1024

const isLong = (value: unknown): value is string => isString(value) && value.length >= shortestText

interface RecentTexts {
  readonly add: (text: string) => void
  /** Says how many texts back this one is. The latest text has the distance 1. */
  readonly distanceTo: (text: string) => number | undefined
  readonly at: (distance: number) => string | undefined
}

export const makeRecentTexts = (): RecentTexts => {
  const byNumber = new Map<number, string>()
  const numbers = new Map<string, number>()
  let [oldest, next, characters] = [0, 0, 0]
  return {
    add: (text) => {
      numbers.set(text, next)
      byNumber.set(next++, text)
      characters += text.length
      while (byNumber.size > mostTexts || (characters > mostCharacters && byNumber.size > 1)) {
        const dropped = byNumber.get(oldest)!
        if (numbers.get(dropped) === oldest) numbers.delete(dropped)
        byNumber.delete(oldest++)
        characters -= dropped.length
      }
    },
    distanceTo: (text) => {
      const number = numbers.get(text)
      return number === undefined ? undefined : next - number
    },
    at: (distance) => byNumber.get(next - distance)
  }
}

const mapFields = (fields: object, change: (value: unknown, key: string) => unknown): Fields => {
  // Spreading makes a `__proto__` key an own property, so assigning to it below does not set the prototype.
  const mapped: Record<string, unknown> = { ...fields }
  for (const key of Object.keys(mapped)) mapped[key] = change(mapped[key], key)
  return mapped
}

interface Visitor {
  readonly onChange: (value: unknown) => unknown
  readonly onFinishedCall: (call: Fields) => Fields
}

/**
 * Visits each text that may be replaced by a number. A proposed call's arguments are never replaced, so that each line
 * shows what was asked.
 */
const visit = (input: StoredInput, recent: RecentTexts, { onChange, onFinishedCall }: Visitor): StoredInput => {
  const session = input.session!
  const history = session.toolCalls
  const finished = isAddition(history)
    ? { ...history, add: history.add.map((call) => onFinishedCall(call as unknown as Fields)) }
    : history
  const toolCalls = input.toolCalls.map((call) => {
    for (const value of Object.values(call.args ?? {})) if (isLong(value)) recent.add(value)
    if (call.fileChange === undefined) return call
    const fileChange = mapFields(call.fileChange, (value, key) => {
      if (key !== "pre" && key !== "post") return value
      const visited = onChange(value)
      if (isLong(value) && visited === value) recent.add(value)
      return visited
    })
    return { ...call, fileChange }
  })
  return { ...input, toolCalls, session: { ...session, toolCalls: finished } } as StoredInput
}

/** Replaces repeated texts with numbers. In a finished call, `repeats` names the arguments that were replaced. */
export const packTexts = (input: StoredInput, recent: RecentTexts): StoredInput => {
  const distanceTo = (value: unknown) => (isLong(value) ? recent.distanceTo(value) : undefined)
  return visit(input, recent, {
    onChange: (value) => (typeof value === "number" ? fail("a file's text is a number") : (distanceTo(value) ?? value)),
    onFinishedCall: (call) => {
      if ("repeats" in call) fail("a finished call has an unknown key")
      const { args } = call
      if (!isObject(args)) return call
      const repeats = Object.keys(args).filter((key) => distanceTo(args[key]) !== undefined)
      return repeats.length === 0 ? call : { ...call, args: mapFields(args, (arg) => distanceTo(arg) ?? arg), repeats }
    }
  })
}

export const unpackTexts = (input: StoredInput, recent: RecentTexts): StoredInput => {
  const textAt = (distance: unknown): string =>
    (typeof distance === "number" ? recent.at(distance) : undefined) ?? fail("it repeats a text that is not in the log")
  return visit(input, recent, {
    onChange: (value) => (typeof value === "number" ? textAt(value) : value),
    onFinishedCall: ({ repeats, ...call }) => {
      if (repeats === undefined) return call
      if (!isStrings(repeats) || !isObject(call.args)) return fail("its repeats do not name arguments")
      return { ...call, args: mapFields(call.args, (arg, key) => (repeats.includes(key) ? textAt(arg) : arg)) }
    }
  })
}
