// Fits a user's regular expression to the `allMatches` step, and refuses one that would silently match nothing.
import { ensure, within } from "../../core/fault.js"
import { compileRegex } from "../runtime/regex.js"

/** An escape, a whole class, the opening of a group, or one character. */
const patternToken = /\\[pP]\{|\\\d+|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\(\?<|\(\?|./gs

const tokensOf = (pattern: string): ReadonlyArray<string> => pattern.match(patternToken) ?? []

const isAnchor = (token: string): boolean => token === "^" || token === "$"

const checkPattern = (pattern: string): void => {
  const regex = compileRegex(pattern)
  ensure(
    regex !== undefined,
    String.raw`it is no JavaScript regular expression; put \ before a literal ( [ * + or ?, and write (?i:…) to ignore case`
  )
  const tokens = tokensOf(pattern)
  const escapes = pattern.match(/\\[pP]\{|\\./gs) ?? []
  ensure(!escapes.some((escape) => /^\\[pP]\{/.test(escape)), String.raw`rules know no \p{…}; list the characters`)
  ensure(
    !tokens.some((token) => /^\[.*\[:[a-z]+:\]$/s.test(token)),
    String.raw`rules know no [:class:]; write \s, \d or \w`
  )
  const looksAround = tokens.some((token) => /^\(\?<?[=!]$/.test(token))
  ensure(looksAround || !regex.test(""), "it matches even an empty text")
}

/**
 * `allMatches` compares matches by their first group, and drops one in which that group took no part, as in `(a)|b`.
 * So a pattern that has groups gets one more around the whole, and its backreferences move up by one.
 */
const keyedByWholeMatch = (pattern: string): string => {
  const tokens = tokensOf(pattern)
  if (!tokens.some((token) => token === "(" || token === "(?<")) return pattern
  const renumbered = tokens.map((token) => (/^\\[1-9]/.test(token) ? `\\${Number(token.slice(1)) + 1}` : token))
  return `(${renumbered.join("")})`
}

const fitted = (pattern: string, fit: (tokens: ReadonlyArray<string>) => string): string =>
  within(`the pattern '${pattern}' cannot be used`, () => {
    checkPattern(pattern)
    return fit(tokensOf(pattern))
  })

/** For one line of a file. A diff shows only the changed lines, so a longer match would depend on who asks. */
export const linePattern = (pattern: string): string =>
  fitted(pattern, (tokens) => {
    const namesLineEnd = tokens.some((token) => ["\\n", "\\r", "\n", "\r"].includes(token))
    ensure(!namesLineEnd, "it is matched against one line at a time, which holds no line end")
    return keyedByWholeMatch(pattern)
  })

const canMatchLineEnd = (token: string): boolean => /^[\\[]/.test(token) && compileRegex(token)?.test("\r\n") === true

/** Whether a valid pattern could find something else in a whole text than in its lines one by one. */
export const dependsOnLines = (pattern: string): boolean =>
  /\(\?[im]*s/.test(pattern) || tokensOf(pattern).some((token) => isAnchor(token) || canMatchLineEnd(token))

/** For a whole command. In a script of several lines, `^` and `$` hold at each of them. */
export const commandPattern = (pattern: string): string =>
  fitted(pattern, (tokens) => {
    const keyed = keyedByWholeMatch(pattern)
    return tokens.some(isAnchor) ? `(?m:${keyed})` : keyed
  })
