import { spend } from "../runtime/deadline.js"
import { patternCost } from "../runtime/patternCost.js"
import { compileRegex, globally } from "../runtime/regex.js"

/** A rule's regular expression. Each search declares its cost to the deadline first. */
export interface Pattern {
  readonly regex: RegExp
  readonly test: (text: string) => boolean
  readonly exec: (text: string) => RegExpExecArray | null
  readonly forEachMatch: (text: string, take: (match: RegExpExecArray) => void) => void
  /** False only if no line of the text matches. One quick search then stands in for one on each line. */
  readonly mayMatchLineOf: (text: string) => boolean
}

// These can match on a line and not in the text around it.
const looksAtEdges = /(?<!\[)\^|\\\[\^|\$|\(\?<?[=!]/

/** `undefined` when the pattern is invalid. */
export const compilePattern = (source: string, flags: "" | "i"): Pattern | undefined => {
  const regex = compileRegex(source, flags)
  if (regex === undefined) return undefined
  const { steps, isLinear } = patternCost(regex)
  const global = globally(regex)
  const test = (text: string): boolean => {
    spend(steps(text.length))
    return regex.test(text)
  }
  return {
    regex,
    test,
    exec: (text) => {
      spend(steps(text.length))
      return regex.exec(text)
    },
    forEachMatch: (text, take) => {
      spend(steps(text.length))
      // Not `matchAll`, which copies the pattern for every text. A deadline may have stopped the last search midway.
      global.lastIndex = 0
      for (let match = global.exec(text); match !== null; match = global.exec(text)) {
        if (match[0] === "") global.lastIndex += (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1
        take(match)
      }
    },
    mayMatchLineOf: isLinear && !looksAtEdges.test(source) ? test : () => true
  }
}
