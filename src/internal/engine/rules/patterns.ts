import { spend } from "../runtime/deadline.js"
import { patternCost } from "../runtime/patternCost.js"
import { compileRegex, globally } from "../runtime/regex.js"

/** A rule's regular expression. Each method calls `spend` before it searches, so that the deadline can stop it. */
export interface Pattern {
  readonly regex: RegExp
  readonly test: (text: string) => boolean
  readonly exec: (text: string) => RegExpExecArray | null
  readonly forEachMatch: (text: string, take: (match: RegExpExecArray) => void) => void
  /** Returns false only if no line of the text matches. One search of the whole text can then replace one per line. */
  readonly mayMatchLineOf: (text: string) => boolean
}

// A pattern with anchors or lookarounds can match a single line without matching the text that contains the line.
const looksAtEdges = /(?<!\[)\^|\\\[\^|\$|\(\?<?[=!]/

/** Returns `undefined` if the pattern is invalid. */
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
      // `matchAll` would copy the regex for every text, so one regex is reused. Its position is reset because a
      // deadline may have stopped the previous search halfway.
      global.lastIndex = 0
      for (let match = global.exec(text); match !== null; match = global.exec(text)) {
        if (match[0] === "") global.lastIndex += (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1
        take(match)
      }
    },
    mayMatchLineOf: isLinear && !looksAtEdges.test(source) ? test : () => true
  }
}
