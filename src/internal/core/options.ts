// Options may come from plain JavaScript, where a misspelt one would silently drop a rule or a deadline.
import { NoAnswer } from "./outcome.js"
import { having, refined, type Shape, text } from "./shape.js"
import { isObject } from "./values.js"

const squashed = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "")

const endings = /^(s|ed|ment|ms|millis|milliseconds|secs?|seconds|path|file|dir|hash){1,2}$/

/** Whether `a` and `b` differ by one typo: a letter added, dropped, replaced, or swapped with its neighbour. */
const isOneSlipFrom = (a: string, b: string): boolean => {
  let same = 0
  while (same < a.length && a[same] === b[same]) same++
  const [x, y] = [a.slice(same), b.slice(same)]
  if (x.slice(1) === y.slice(1) || x.slice(1) === y || x === y.slice(1)) return true
  return x[0] === y[1] && x[1] === y[0] && x.slice(2) === y.slice(2)
}

const resembles = (given: string, known: string): boolean => {
  const [a, b] = [squashed(given), squashed(known)]
  const [shorter, longer] = a.length < b.length ? [a, b] : [b, a]
  if (a === b || (longer.startsWith(shorter) && endings.test(longer.slice(shorter.length)))) return true
  // A short name is one typo away from too many unrelated words, so only longer names are compared this way.
  return b.length > 4 && isOneSlipFrom(a, b)
}

/**
 * Refuses a key that looks like a misspelling of a known option, unless that option is given too. Keys that resemble no
 * option are allowed.
 */
export const misspeltOption = (options: unknown, known: ReadonlyArray<string>): NoAnswer | undefined => {
  if (!isObject(options)) return undefined
  for (const key of Object.keys(options)) {
    if (known.includes(key) || options[key] === undefined) continue
    const meant = known.find((name) => options[name] === undefined && resembles(key, name))
    if (meant !== undefined)
      return new NoAnswer("InvalidInput", `options.${key} is not an option; did you mean ${meant}?`)
  }
  return undefined
}

/**
 * Makes a function that checks the shape and spelling of the options in `fields`. `others` names further valid options,
 * whose values are checked elsewhere.
 */
export const optionsChecker = (
  fields: Readonly<Record<string, Shape>>,
  others: ReadonlyArray<string> = []
): ((options: unknown) => NoAnswer | undefined) => {
  const [known, hasFields] = [[...Object.keys(fields), ...others], having(fields)]
  return (options) => {
    const complaint = hasFields(options)
    return (
      misspeltOption(options, known) ?? (complaint ? new NoAnswer("InvalidInput", `options${complaint}`) : undefined)
    )
  }
}

/** A program's argument. The system would cut it off at a NUL and replace a lone surrogate, so both are refused. */
export const argument: Shape = refined<string>(
  text,
  (word) => !word.includes("\0") && word.isWellFormed(),
  ": must hold no NUL and no lone surrogate"
)

export const filePath: Shape = refined<string>(argument, (path) => path !== "", ": must not be empty")
