// Fits a user's regular expression to the `allMatches` step, and refuses one that would silently match nothing.
import { ensure, within } from "../../core/fault.js"
import { compileRegex } from "../runtime/regex.js"

/** An escape, a whole class, the opening of a group, or one character. */
const patternToken = /\\[pP]\{|\\\d+|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\(\?<|\(\?|./gs

const tokensOf = (pattern: string): ReadonlyArray<string> => pattern.match(patternToken) ?? []

const isAnchor = (token: string): boolean => token === "^" || token === "$"

const hasDotAll = (pattern: string): boolean => /\(\?[im]*s/.test(pattern)

const checkPattern = (pattern: string): void => {
  const regex = compileRegex(pattern)
  ensure(
    regex !== undefined,
    String.raw`it is no JavaScript regular expression; put \ before a literal ( [ * + or ?, and write (?i:…) to ignore case`
  )
  const tokens = tokensOf(pattern)
  const escapes: ReadonlyArray<string> = pattern.match(/\\[pPx]\{|\\./gs) ?? []
  ensure(!escapes.some((escape) => /^\\[pP]\{/.test(escape)), String.raw`rules know no \p{…}; list the characters`)
  // Other dialects give these a meaning. JavaScript reads each as the plain character.
  const foreign = escapes.find((escape) => /^\\(?:x\{|(?![bBcdDfknrsStuvwWx])[a-zA-Z])/.test(escape))
  ensure(foreign === undefined, String.raw`rules know no ${foreign}; they have ^, $, \b, \s, \d, \w and \uFFFF`)
  ensure(
    !(tokens.includes("\\<") && tokens.includes("\\>")),
    String.raw`rules know no \<word\>; write \b for the edge of a word, or a bare < and >`
  )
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
  hasDotAll(pattern) || tokensOf(pattern).some((token) => isAnchor(token) || canMatchLineEnd(token))

const isGap = (token: string | undefined): boolean => token === " " || token === String.raw`\s`

/** To a shell, a line that ends in a backslash goes on, so a repeated `.` and a gap between words must follow it. */
const acrossContinuations = (tokens: ReadonlyArray<string>): string =>
  tokens
    .map((token, index) => {
      const next = tokens[index + 1] ?? ""
      const continued = String.raw`(?:\\\n|${token})`
      if (/^[*+{]$/.test(next)) return token === "." || isGap(token) ? continued : token
      // Before anything but a word or a group, a longer gap would multiply the backtracking or slip past a lookahead.
      return isGap(token) && /^(?:[\w-]|\(\??)$/.test(next) ? `${continued}+` : token
    })
    .join("")

/** For a whole command. In a script of several lines, `^` and `$` hold at each of them. */
export const commandPattern = (pattern: string): string =>
  fitted(pattern, (tokens) => {
    // Where `.` matches a line end anyway, a second way to match one would only multiply the backtracking.
    const keyed = keyedByWholeMatch(hasDotAll(pattern) ? pattern : acrossContinuations(tokens))
    return tokens.some(isAnchor) ? `(?m:${keyed})` : keyed
  })

/** A note on a pattern that is written like a JavaScript literal. It may also be a path, so it is not refused. */
export const describeSlashes = (pattern: string): string | undefined => {
  const [, inside, flags] = /^\/(.+)\/([gim]*)$/s.exec(pattern) ?? []
  if (inside === undefined) return undefined
  const bare = flags!.includes("i") ? `(?i:${inside})` : inside
  return `The slashes of '${pattern}' must be in the text too; '${bare}' would match without them.`
}
