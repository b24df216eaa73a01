// Adapts a user's regular expression for the `allMatches` step, and refuses one that would silently match nothing.
import { ensure, within } from "../../core/fault.js"
import { compileRegex } from "../runtime/regex.js"

/** A token is an escape, a whole class, the opening of a group, or one character. */
const patternToken = /\\[pP]\{|\\\d+|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\(\?<|\(\?|./gs

const tokensOf = (pattern: string): ReadonlyArray<string> => pattern.match(patternToken) ?? []

const isAnchor = (token: string): boolean => token === "^" || token === "$"

const hasDotAll = (pattern: string): boolean => /\(\?[im]*s/.test(pattern)

const checkPattern = (pattern: string): void => {
  const regex = compileRegex(pattern)
  ensure(
    regex !== undefined,
    "it is not a valid JavaScript regular expression; put \\ before a literal ( [ * + or ?, and write (?i:…) to ignore case"
  )
  const tokens = tokensOf(pattern)
  const escapes: ReadonlyArray<string> = pattern.match(/\\[pPx]\{|\\./gs) ?? []
  ensure(
    !escapes.some((escape) => /^\\[pP]\{/.test(escape)),
    "rules do not support \\p{…}; list the characters instead"
  )
  // Other regex dialects give these escapes a meaning, but JavaScript reads each as a plain letter.
  const foreign = escapes.find((escape) => /^\\(?:x\{|(?![bBcdDfknrsStuvwWx])[a-zA-Z])/.test(escape))
  ensure(
    foreign === undefined,
    String.raw`rules do not support ${foreign}; they support ^, $, \b, \s, \d, \w and \uFFFF`
  )
  ensure(
    !(tokens.includes("\\<") && tokens.includes("\\>")),
    String.raw`rules do not support \<word\>; write \b for the edge of a word, or a bare < and >`
  )
  ensure(
    !tokens.some((token) => /^\[.*\[:[a-z]+:\]$/s.test(token)),
    String.raw`rules do not support [:class:]; write \s, \d or \w`
  )
  const looksAround = tokens.some((token) => /^\(\?<?[=!]$/.test(token))
  ensure(looksAround || !regex.test(""), "it matches even an empty text")
}

/**
 * `allMatches` compares matches by their first group. It drops a match in which that group took no part, as can happen
 * in `(a)|b`. So a pattern that has groups is wrapped in one more group, and its backreferences are renumbered.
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

/**
 * Adapts a pattern for matching one line of a file. It must not span lines: a diff shows only the changed lines, so a
 * tool call and a diff would get different verdicts.
 */
export const linePattern = (pattern: string): string =>
  fitted(pattern, (tokens) => {
    const namesLineEnd = tokens.some((token) => ["\\n", "\\r", "\n", "\r"].includes(token))
    ensure(!namesLineEnd, "it is matched against one line at a time, so it cannot contain a line end")
    return keyedByWholeMatch(pattern)
  })

const canMatchLineEnd = (token: string): boolean => /^[\\[]/.test(token) && compileRegex(token)?.test("\r\n") === true

/** Whether the pattern could match differently in a whole text than in each line separately. */
export const dependsOnLines = (pattern: string): boolean =>
  hasDotAll(pattern) || tokensOf(pattern).some((token) => isAnchor(token) || canMatchLineEnd(token))

const isGap = (token: string | undefined): boolean => token === " " || token === String.raw`\s`

/**
 * A shell continues a line that ends in a backslash. This lets a repeated `.`, or a gap between words, match across
 * such a line break.
 */
const acrossContinuations = (tokens: ReadonlyArray<string>): string =>
  tokens
    .map((token, index) => {
      const next = tokens[index + 1] ?? ""
      const continued = String.raw`(?:\\\n|${token})`
      if (/^[*+{]$/.test(next)) return token === "." || isGap(token) ? continued : token
      // A gap is widened only before a word or a group. Anywhere else, a wider gap would multiply the backtracking or
      // get around a lookahead.
      return isGap(token) && /^(?:[\w-]|\(\??)$/.test(next) ? `${continued}+` : token
    })
    .join("")

/** Adapts a pattern for matching a whole command. In a script, `^` and `$` match at the ends of every line. */
export const commandPattern = (pattern: string): string =>
  fitted(pattern, (tokens) => {
    // If `.` already matches a line end, a second way to match one would only multiply the backtracking.
    const keyed = keyedByWholeMatch(hasDotAll(pattern) ? pattern : acrossContinuations(tokens))
    return tokens.some(isAnchor) ? `(?m:${keyed})` : keyed
  })

/**
 * Returns a note if the pattern is written like a JavaScript literal, as in `/foo/i`. Such a pattern is not refused,
 * because it may be meant as a path.
 */
export const describeSlashes = (pattern: string): string | undefined => {
  const [, inside, flags] = /^\/(.+)\/([gim]*)$/s.exec(pattern) ?? []
  if (inside === undefined) return undefined
  const bare = flags!.includes("i") ? `(?i:${inside})` : inside
  return `The slashes of '${pattern}' must be in the text too; '${bare}' would match without them.`
}
