// Turns a glob into regular expressions that a person can read in the config. A glob library's output would take
// several lines.
import { ensure, fail, within } from "../../core/fault.js"
import { escapeRegExp } from "../../core/text.js"
import { compileRegex } from "../runtime/regex.js"
import { expandBraces, wordGroup } from "./braces.js"

const characterClass = String.raw`\[[!^]?(?:\\.|[^[\]\\])+\]`
const optionalParameter = String.raw`\[\[[.\w=-]+\]\]`
const nonAscii = String.raw`(?:\w\p{M}|\P{ASCII})+`

const tokens = new RegExp(
  String.raw`\\.|${optionalParameter}|${characterClass}|${wordGroup}|[?*+@!]\(|\*+|${nonAscii}|.`,
  "gsu"
)

const withEscapes = (text: string): string =>
  text.replace(/[\u0080-\uffff]/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)

/**
 * Matches a name with its accents either composed or decomposed. On macOS, the disk may use one form and git the other.
 */
const anySpelling = (text: string): string => {
  const composed = text.normalize("NFC")
  const others = [...new Set([text, text.normalize("NFD")])].filter((spelling) => spelling !== composed)
  return others.length === 0 ? escapeRegExp(text) : `(${[composed, ...others.map(withEscapes)].join("|")})`
}

/**
 * Web frameworks use names like `[id]`, `[user-id]` and `[[...slug]]`, so such a token also matches itself literally.
 */
const bracketPattern = (token: string): string => {
  if (token.startsWith("[[")) return escapeRegExp(token)
  if (/^\[[!^]/.test(token)) return `[^/${token.slice(2).replace(/^-/, "\\-")}`
  if (!/^\[[.\w](?!-)[.\w=-]*\]$/.test(token)) return token
  return compileRegex(token) === undefined ? escapeRegExp(token) : `(${token}|${escapeRegExp(token)})`
}

const tokenPattern = (token: string): string => {
  if (token === "*") return "[^/]*"
  if (token === "?") return "[^/]"
  if (token.startsWith("**")) return fail("** stands alone between slashes, as in src/**/*.ts")
  if (/^\\\w?$/.test(token)) return fail("separate folders with /, not with a backslash")
  if (token.startsWith("\\")) return escapeRegExp(token.slice(1))
  if (/^[[\]{}]$/.test(token)) return fail(`its ${token} has no partner; write \\${token} for the character`)
  if (/^.\($/.test(token))
    return fail(`${token}…) is not supported; write {a,b} for alternatives, or \\( for a bracket`)
  if (token.startsWith("{")) return `(${token.slice(1, -1).split(",").map(escapeRegExp).join("|")})`
  return token.startsWith("[") ? bracketPattern(token) : anySpelling(token)
}

const namePattern = (name: string): string => name.replace(tokens, tokenPattern)

const hasWildcard = (name: string): boolean => name.match(tokens)?.some((token) => /^[*?]/.test(token)) ?? false

/** Whether the glob is a single name with a wildcard, such as `*.pem`. People mean such a glob for every folder. */
const floats = (glob: string): boolean => !/\/./s.test(glob) && hasWildcard(glob)

const spellingPattern = (glob: string): string => {
  ensure(glob !== "", "it is empty")
  ensure(!glob.startsWith("!"), String.raw`it cannot be negated; add an exclude to the rule's scope, or write \!`)
  const names = glob.split("/").filter((name) => name !== "" && name !== ".")
  ensure(!names.includes("..") && names[0] !== "~", "it must stay inside the root")
  if (floats(glob)) names.unshift("**")
  if (glob.endsWith("/") || names.length === 0) names.push("**")

  const last = names.pop()!
  const folders = names.map((name) => (name === "**" ? "([^/]+/)*" : `${namePattern(name)}/`)).join("")
  // A last name without a wildcard may be a folder, so the paths below it match too.
  const ending = last === "**" ? "" : namePattern(last) + (hasWildcard(last) ? "$" : "(/|$)")
  return shortened(`^${folders}${ending}`)
}

/** Shortens a pattern without changing what it matches. It uses `[^]` because `.` would miss a line break in a name. */
const shortened = (pattern: string): string =>
  pattern
    .replace(/(?:\(\[\^\/\]\+\/\)\*)+/g, "([^/]+/)*")
    .replaceAll("([^/]+/)*[^/]*", "[^]*")
    .replace(/(?:\(\[\^\/\]\+\/\)\*|\[\^\]\*\$)$/, "")
    .replace("^([^/]+/)*", "(^|/)")
    .replace("^[^]*", "")

/** Translates globs into patterns. A root-relative path matches one of the patterns if it matches one of the globs. */
export const globPatterns = (globs: ReadonlyArray<string>): Array<string> => {
  const patterns = globs.flatMap((glob) =>
    within(`the glob '${glob}' cannot be used`, () => {
      ensure(glob === glob.trim(), "it starts or ends with a space")
      const spelled = expandBraces(glob).map(spellingPattern)
      ensure(
        spelled.every((pattern) => compileRegex(pattern) !== undefined),
        "a range in its […] runs backwards; write \\[ and \\] for the characters"
      )
      return spelled
    })
  )
  return [...new Set(patterns)]
}

/**
 * Tools disagree about what some globs mean. For such a glob, this returns a note that says what it covers here and how
 * to write the other meaning.
 */
export const describeReach = (glob: string): string | undefined => {
  if (/^[^{[]*,[^}\]]*$/.test(glob))
    return `'${glob}' is one path with a comma; '{${glob.replace(/, +/g, ",")}}' would be several.`
  if (glob.endsWith("/*")) return `'${glob}' covers no subfolder; '${glob}*' would.`
  if (/\/.*[^*/\\]\*$/s.test(glob)) return `'${glob}' covers no folder of such a name; '${glob}/' would.`
  if (/\/./s.test(glob) || /^[.*]+$/.test(glob)) return undefined
  return expandBraces(glob).every(floats)
    ? `'${glob}' applies in every folder, to files only; './${glob}' would be the root alone.`
    : `'${glob}' starts at the root; '**/${glob}' would apply in every folder.`
}
