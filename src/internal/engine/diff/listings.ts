// Recognises lines that only list a changed file, as `--stat`, `--raw` and `--name-only` print them. Such a line is
// harmless if the patch also has a block for the file. Otherwise it stands for a change that no rule would see.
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
  // Also --name-only: several words that start with a folder and end with an extension, or a name that git has quoted.
  /^([\w.@-]+\/[^:]*\.\w{1,5}|"[^\\]*\\.*")$/
]

/** Returns the file names on a line of a listing, or `undefined` for any other line. The line must not be indented. */
export const listedNames = (line: string, root: string | undefined): Array<string> | undefined => {
  for (const listing of listings) {
    const names = listing.exec(line)?.[1]
    if (names !== undefined) return names.split("\t")
  }
  // Only the disk can tell a name such as `Makefile` from a word of prose.
  if (root === undefined || !/^[\w-]+$/.test(line)) return undefined
  return unlessUnreadable(() => lstatSync(`${root}/${line}`, { throwIfNoEntry: false })?.isFile()) ? [line] : undefined
}

/** Expands git's notation for a renamed file, `a/{b => c}/d` or `b => c`, into the old name and the new name. */
const bothNames = (listed: string): Array<string> => {
  const arrow = listed.indexOf(" => ")
  const [open, close] = [listed.lastIndexOf("{", arrow), listed.indexOf("}", arrow)]
  if (arrow < 0 || open < 0 || close < 0) return listed.split(" => ").map(unquote)
  return listed
    .slice(open + 1, close)
    .split(" => ", 2)
    .map((middle) => `${listed.slice(0, open)}${middle}${listed.slice(close + 1)}`.replace("//", "/"))
}

/**
 * `--stat` shortens a long name to `...` and its ending. This returns the part of that ending which is literal text,
 * after any escape or rename notation.
 */
const plainEnding = (listed: string): string => {
  const ending = listed.slice("...".length).replace(/[}"]$/, "")
  const lastPart = ending.split(/=?> |\}|\\[0-7]{3}|\\./).at(-1)!
  // The cut can fall inside an escape or inside the arrow, so what is left of those is dropped.
  return listed.endsWith('"') ? lastPart.replace(/^ ?"?\w{0,3}/, "") : lastPart.trimStart()
}

/** Makes a function that tests whether a name from a listing is one of these paths. */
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
