// Turns a glob into regular expressions that a person can still read. A glob library's own run to several lines.
import { ensure, fail, within } from "../../core/fault.js"
import { compileRegex } from "../runtime/regex.js"
import { expandBraces, wordGroup } from "./braces.js"

const tokens = new RegExp(String.raw`\\.|\[[!^]?(?:\\.|[^[\]\\])+\]|${wordGroup}|[?*+@!]\(|\*+|.`, "gsu")

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")

const tokenPattern = (token: string): string => {
  if (token === "*") return "[^/]*"
  if (token === "?") return "[^/]"
  if (token.startsWith("**")) return fail("** stands alone between slashes, as in src/**/*.ts")
  if (/^\\\w?$/.test(token)) return fail("separate folders with /, not with a backslash")
  if (token.startsWith("\\")) return literal(token.slice(1))
  if (/^[[\]{}]$/.test(token)) return fail(`its ${token} has no partner; write \\${token} for the character`)
  if (/^.\($/.test(token))
    return fail(`${token}…) is not supported; write {a,b} for alternatives, or \\( for a bracket`)
  if (token.startsWith("{")) return `(${token.slice(1, -1).split(",").map(literal).join("|")})`
  if (/^\[[!^]/.test(token)) return `[^/${token.slice(2).replace(/^-/, "\\-")}`
  return token.startsWith("[") ? token : literal(token)
}

const namePattern = (name: string): string => {
  const pattern = name.replace(tokens, tokenPattern)
  // Web frameworks name files and folders like `[id]`, so such a name also stands for itself.
  return /^\[[.\w]+\](\.\w+)*$/.test(name) ? `(${pattern}|${literal(name)})` : pattern
}

const hasWildcard = (name: string): boolean => name.match(tokens)?.some((token) => /^[*?]/.test(token)) ?? false

/** Whether the glob is one name with a wildcard, such as `*.pem`, which nobody means for the root alone. */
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
  // A last name with no wildcard may be a folder's.
  const ending = last === "**" ? "" : namePattern(last) + (hasWildcard(last) ? "$" : "(/|$)")
  return shortened(`^${folders}${ending}`)
}

/** The same pattern in fewer characters. `[^]` is any character; `.` would miss a line break in a name. */
const shortened = (pattern: string): string =>
  pattern
    .replace(/(?:\(\[\^\/\]\+\/\)\*)+/g, "([^/]+/)*")
    .replaceAll("([^/]+/)*[^/]*", "[^]*")
    .replace(/(?:\(\[\^\/\]\+\/\)\*|\[\^\]\*\$)$/, "")
    .replace("^([^/]+/)*", "(^|/)")
    .replace("^[^]*", "")

/** The patterns of which a root-relative path matches one exactly when it matches one of the globs. */
export const globPatterns = (globs: ReadonlyArray<string>): Array<string> => {
  const patterns = globs.flatMap((glob) =>
    within(`the glob '${glob}' cannot be used`, () => {
      ensure(glob === glob.trim(), "it starts or ends with a space")
      const spelled = expandBraces(glob).map(spellingPattern)
      ensure(
        spelled.every((pattern) => compileRegex(pattern) !== undefined),
        String.raw`a range in its […] runs backwards; write \[ and \] for the characters`
      )
      return spelled
    })
  )
  return [...new Set(patterns)]
}

/** What a valid glob covers, where tools disagree about such a glob, and how to write the other meaning. */
export const describeReach = (glob: string): string | undefined => {
  if (glob.endsWith("/*")) return `'${glob}' covers no subfolder; '${glob}*' would.`
  if (/\/./s.test(glob) || /^[.*]+$/.test(glob)) return undefined
  return expandBraces(glob).every(floats)
    ? `'${glob}' applies in every folder; './${glob}' would be the root alone.`
    : `'${glob}' starts at the root; '**/${glob}' would apply in every folder.`
}
