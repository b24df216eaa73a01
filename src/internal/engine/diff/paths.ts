// How a patch writes the names of files.
import { refusePasted } from "./refusal.js"

const escapes: Readonly<Record<string, string>> = { t: "\t", n: "\n", r: "\r" }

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

/** What a `---` or `+++` line says. */
export interface Side {
  /** The name with its prefix and quotes, as a `diff --git` line would have it too. */
  readonly written: string
  /** With its prefix; `null` for `/dev/null`. */
  readonly name: string | null
  /** `diff -N` gives a missing file the time zero. */
  readonly isAtEpoch: boolean
}

// Diff tools end a name that holds blanks with a tab, or quote it. Without either, the blanks came from pasting.
const pastedBlanks = /^\s|\s$|\s\d\d:\d\d:\d\d\b|\s\((revision \d+|working copy)\)$/

export const readSide = (line: string): Side => {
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
  // Both names are usually the same, so a space in the very middle divides them even if they hold spaces.
  const middle = (rest.length - 1) / 2
  return middle >= 1 && rest[middle] === " " ? middle : rest.indexOf(" ")
}

/** The two names of a `diff --git` line, with their prefixes, if it is readable. */
export const headerNames = (rest: string): readonly [string, string] | undefined => {
  const gap = headerGap(rest)
  return gap < 0 ? undefined : [unquote(rest.slice(0, gap)), unquote(rest.slice(gap + 1))]
}
