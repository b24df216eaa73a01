// Lines that only list a changed file, as `--stat`, `--raw` and `--name-only` print them. They are harmless beside
// that file's own block, and otherwise stand for a change that no rule would see.
import { lstatSync } from "node:fs"
import { unlessUnreadable } from "../runtime/files.js"
import { unquote } from "./paths.js"

const listings = [
  // --stat and --compact-summary
  /^(\S.*?)(?: \((?:new|gone|mode)(?: [+-][lx])?\))? +\| +(?:\d+(?: [+-]*)?|Bin(?: \d+ -> \d+ bytes)?|Unmerged)$/,
  // --summary
  /^(?:(?:create|delete) mode \d{6}|mode change \d{6} => \d{6}) (.+)$/,
  /^(?:rename|copy|rewrite) (.+) \(\d+%\)$/,
  // --numstat, --raw and --name-status
  /^(?:[\d-]+\s+[\d-]+|:+\d{6} [\w .]+ [A-Z]+\d*|[ACDMRTUX]{1,2}\d*)(?:\t| {2,})(.+)$/,
  // --check
  /^(.+):\d+: (?:trailing whitespace|space before tab|new blank line at EOF|leftover conflict marker)/,
  // Subversion and quilt
  /^Index: (.+)$/,
  // --name-only. One word with a dot or a slash inside is a path, unless it is an address or a number.
  /^(?![\d.]+$|[^/]*@[^/]*$)(?=.*[./][^./])([\p{L}\p{N}_.@][^\s:]*)$/u,
  // So are several words that start with a folder and end with an extension, and what git has quoted.
  /^([\w.@-]+\/[^:]*\.\w{1,5}|"[^\\]*\\.*")$/
]

/** The names on an unindented line of a listing, as it writes them. */
export const listedNames = (line: string, root: string | undefined): Array<string> | undefined => {
  for (const listing of listings) {
    const names = listing.exec(line)?.[1]
    if (names !== undefined) return names.split("\t")
  }
  // Only the disk can tell a name such as `Makefile` from a word of prose.
  if (root === undefined || !/^[\w-]+$/.test(line)) return undefined
  return unlessUnreadable(() => lstatSync(`${root}/${line}`, { throwIfNoEntry: false })?.isFile()) ? [line] : undefined
}

/** `a/{b => c}/d` and `b => c` are two names each. */
const bothNames = (listed: string): Array<string> => {
  const arrow = listed.indexOf(" => ")
  const [open, close] = [listed.lastIndexOf("{", arrow), listed.indexOf("}", arrow)]
  if (arrow < 0 || open < 0 || close < 0) return listed.split(" => ").map(unquote)
  return listed
    .slice(open + 1, close)
    .split(" => ", 2)
    .map((middle) => `${listed.slice(0, open)}${middle}${listed.slice(close + 1)}`.replace("//", "/"))
}

/** The end of a name that `--stat` has cut short, from the last place where it was quoted or compressed. */
const plainEnding = (listed: string): string => {
  const ending = listed.slice("...".length).replace(/[}"]$/, "")
  const lastPart = ending.split(/=?> |\}|\\[0-7]{3}|\\./).at(-1)!
  // A cut can fall inside an escape, or inside the arrow.
  return listed.endsWith('"') ? lastPart.replace(/^ ?"?\w{0,3}/, "") : lastPart.trimStart()
}

/** Makes a test of whether a listed name is among these paths. */
export const makeIsListed = (paths: ReadonlySet<string>): ((listed: string) => boolean) => {
  const endingsByLength = new Map<number, ReadonlySet<string>>()
  const endsSomePath = (ending: string): boolean => {
    const { length } = ending
    if (!endingsByLength.has(length)) {
      endingsByLength.set(length, new Set(Array.from(paths, (path) => path.slice(path.length - length))))
    }
    return endingsByLength.get(length)!.has(ending)
  }
  return (listed) =>
    paths.has(listed) ||
    bothNames(listed).every((name) => paths.has(name)) ||
    (listed.startsWith("...") && endsSomePath(plainEnding(listed).slice(-100)))
}
