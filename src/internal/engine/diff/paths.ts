// Reads and writes file names as they appear in a patch.
import { refusePasted } from "./refusal.js"

const escapes: Readonly<Record<string, string>> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" }

/** Quotes a name in git's C style, so that the result holds only ASCII. */
export const quote = (path: string): string => {
  const bytes = Buffer.from(path).toString("latin1")
  return `"${bytes.replace(/[^ !#-[\]-~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`
}

/** Undoes git's C-style quoting, whose octal escapes are bytes of UTF-8. */
export const unquote = (path: string): string => {
  if (!path.startsWith('"')) return path
  const bytes = Buffer.from(path.slice(1, -1))
    .toString("latin1")
    .replace(/\\(?:([0-7]{3})|(.)[\x80-\xbf]*|$)/gs, (_, octal: string | undefined, other: string | undefined = "") =>
      octal === undefined ? (escapes[other] ?? other) : String.fromCharCode(parseInt(octal, 8) % 256)
    )
  return Buffer.from(bytes, "latin1").toString()
}

/** The content of a `---` or `+++` line. */
export interface SideLine {
  /** The name with its prefix and quotes, exactly as it also appears on the `diff --git` line. */
  readonly written: string
  /** The unquoted name, still with its prefix. It is `null` for `/dev/null`. */
  readonly name: string | null
  /** True if the line's timestamp is zero, which is how `diff -N` marks a missing file. */
  readonly isAtEpoch: boolean
}

// If a name has blanks, diff tools quote it or end it with a tab. Blanks in any other name come from pasting.
const pastedBlanks = /^\s|\s$|\s\d\d:\d\d:\d\d\b|\s\((revision \d+|working copy)\)$/

export const readSide = (line: string): SideLine => {
  const rest = line.slice("--- ".length)
  const isQuoted = rest.startsWith('"')
  const written = isQuoted ? rest.slice(0, rest.lastIndexOf('"') + 1) : rest.split("\t", 1)[0]!
  if (!isQuoted && written === rest && pastedBlanks.test(rest)) refusePasted(line)
  const name = unquote(written)
  const time = rest.slice(written.length).trim()
  const isAtEpoch = /19(69|70)/.test(time) && (Date.parse(time) === 0 || Date.parse(`${time} UTC`) === 0)
  return { written, name: name === "/dev/null" ? null : name, isAtEpoch }
}

const headerGap = (rest: string): number => {
  if (rest.startsWith('"')) return rest.includes('" "') ? rest.indexOf('" "') + 1 : -1
  // The two names are usually the same. A space exactly in the middle then separates them, even if they contain spaces.
  const middle = (rest.length - 1) / 2
  return middle >= 1 && rest[middle] === " " ? middle : rest.indexOf(" ")
}

/** Returns the two names on a `diff --git` line, with their prefixes, or `undefined` if they cannot be told apart. */
export const headerNames = (rest: string): readonly [string, string] | undefined => {
  const gap = headerGap(rest)
  return gap < 0 ? undefined : [unquote(rest.slice(0, gap)), unquote(rest.slice(gap + 1))]
}
