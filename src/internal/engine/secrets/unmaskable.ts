// Finds a command that plainly prints a secret file in a way that the masking of its output might miss.
import { existsSync, statSync } from "node:fs"
import { posix } from "node:path"
import { NoAnswer } from "../../core/outcome.js"
import { hasFlag } from "../commands/arguments.js"
import { pathsMatching } from "../commands/disk.js"
import { followLine } from "../commands/flatten.js"
import { isIgnoredFile } from "../commands/irreversible/ignored.js"
import { topAround } from "../commands/worktrees.js"
import { printedBy } from "../commands/printed.js"
import { pathFrom, type Program, unknown } from "../commands/program.js"
import { readBytes, startsAsBinary, unlessUnreadable } from "../runtime/files.js"
import { folded, isAtOrBelow } from "../runtime/paths.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { largestFile, textIn } from "./contents.js"
import { isSearch, operandsOf, shownBy } from "./printers.js"
import type { ProjectSecrets } from "./project.js"
import type { Selection } from "./selection.js"
import { secretsIn } from "./values.js"

// In a program's predicted output, these stand for secret values that masking would find, for those it would not, and
// for the text of a file whose values are not known.
const [maskable, unmaskable, unread] = ["\uE002", "\uE003", "\uE004"]
const marks = /[\uE002-\uE004]/g

const filesOf = (program: Program): Array<string> =>
  operandsOf(program).files.flatMap((file) => pathsMatching(pathFrom(program.cwd, file)))

/** Gives `undefined` for a file that is binary or too large. */
const textAt = (path: string): string | undefined => {
  const stats = unlessUnreadable(() => statSync(path))
  if (!stats?.isFile()) return ""
  return stats.size > largestFile ? undefined : textIn(unlessUnreadable(() => readBytes(path)) ?? Buffer.alloc(0))
}

/** The files with unknown values that a search of folders would print from. */
const searchedUnread = (program: Program, rule: Selection, secrets: ProjectSecrets): Array<string> => {
  const isRipgrep = program.name === "rg"
  if (!isSearch(program) || !(isRipgrep || hasFlag(program, "recursive"))) return []
  const named = filesOf(program)
  const folders = named.length > 0 ? named : [`/${folded(program.cwd)}`]
  const isSkipped = (file: string): boolean => {
    const top = topAround(posix.dirname(file))
    if (!isRipgrep || hasFlag(program, "u", "unrestricted", "no-ignore", "no-ignore-vcs")) return false
    if (posix.basename(file).startsWith(".") && !hasFlag(program, "hidden", ".", "glob")) return true
    return top !== undefined && !hasFlag(program, "glob") && isIgnoredFile(top, file)
  }
  return secrets
    .unreadUnder(rule)
    .filter((file) => folders.some((folder) => isAtOrBelow(file, folder)))
    .filter((file) => !isSkipped(file))
}

/** A search says only that a binary file matches, unless it is told to treat that file as text. */
const printsFrom = (program: Program, file: string): boolean =>
  !isSearch(program) ||
  hasFlag(program, "a", "text", "binary-files") ||
  unlessUnreadable(() => statSync(file).isFile() && startsAsBinary(file) && textAt(file) === undefined) !== true

/** Values are not read from files outside the root, so the masker knows none of theirs. */
const secretLinesOf = (path: string, rule: Selection, secrets: ProjectSecrets): Array<[line: string, mark: string]> => {
  const local = secrets.local(path)
  const text = textAt(path)
  if (text === undefined) return [[local, unread]]
  const { origins } = secrets.valuesUnder([rule])
  const values = [...secretsIn(text).keys()].filter((value) => origins.has(value) || local.startsWith("../"))
  return text.split("\n").flatMap((line) => {
    const held = values.filter((value) => line.includes(value))
    return held.length === 0 ? [] : [[line, held.every((value) => origins.has(value)) ? maskable : unmaskable]]
  })
}

const endsInSuccess = (command: string, programs: ReadonlyArray<Program>): boolean =>
  /(?:\|\||;|\n)\s*(?:true|echo\b[^\n;&|<>]*)\s*$/.test(command) &&
  !programs.some(
    ({ name, args }) =>
      name === "exit" || name === "exec" || (name === "set" && /^-\w*e|errexit/m.test(args.join("\n")))
  )

/** A search fails if it finds nothing, which is harmless only if nothing else has printed a secret. */
const cannotFail = (program: Program, isOnlyPrinter: boolean): boolean =>
  /^(?:echo|true|pwd)$/.test(program.name) ||
  ((/^(?:cat|cut|head|ls|nl|sort|tail|uniq|wc)$/.test(program.name) || (isSearch(program) && isOnlyPrinter)) &&
    filesOf(program).every(existsSync))

/**
 * Says why the command's output might show a secret of this rule's files, or returns `undefined`. `showsFailures` is
 * true under a host that lets nobody mask the output of a command that fails.
 */
export const whyUnmaskable = (
  { text, cwd }: { readonly text: string; readonly cwd: string },
  rule: Selection,
  secrets: ProjectSecrets,
  showsFailures: boolean
): string | undefined => {
  const printers: Array<Program> = []
  const readers: Array<Program> = []
  let unreadFile: string | undefined
  const predict: typeof printedBy = (program, places) => {
    const isPrinter = shownBy(program, []) !== "nothing" || isSearch(program)
    const files =
      isPrinter && !program.isElsewhere ? [...filesOf(program), ...searchedUnread(program, rule, secrets)] : []
    const read = files
      .filter((path) => rule.covers(secrets.local(path)) && printsFrom(program, path))
      .flatMap((path) => secretLinesOf(path, rule, secrets))
    unreadFile ??= read.find(([, mark]) => mark === unread)?.[0]
    const piped = program.stdin
      .split("\n")
      .flatMap((line) => line.match(marks)?.map((mark) => [line, mark] as const) ?? [])
    const lines = [...read, ...piped]
    const texts = lines.some(([, mark]) => mark === unread) ? undefined : lines.map(([line]) => line)
    const shown = lines.length === 0 ? "nothing" : shownBy(program, texts)
    if (shown === "nothing") return printedBy(program, places).replace(marks, unknown)
    printers.push(program)
    if (read.length > 0) readers.push(program)
    // A later search needs each line's words. Its punctuation is dropped, since `eval` may parse the line.
    return lines
      .map(
        ([line, mark]) =>
          `${line.replace(/[^\w=]/g, "_")}${shown === "pieces" && mark === maskable ? unmaskable : mark}\n`
      )
      .join("")
  }
  const followed = unlessTooLarge(() => followLine(text, cwd, cwd, predict))
  if (followed instanceof NoAnswer) return undefined
  const { programs, printed } = followed
  if (printed.includes(unread)) {
    return `it may print ${unreadFile}, a secret file that is binary or larger than 4 MiB, so its values cannot be masked; instead: name other files or folders, or print only the names, as with cut -d= -f1`
  }
  if (printed.includes(unmaskable)) {
    return "it prints pieces of a secret file, or one outside the project, which cannot be masked; instead: print only the names, as with cut -d= -f1"
  }
  if (!showsFailures || !printed.includes(maskable) || endsInSuccess(text, programs)) return undefined
  const first = programs.findIndex((program) => printers.includes(program))
  const isOnlyPrinter = (program: Program): boolean => readers.length === 1 && printers.includes(program)
  return programs.slice(Math.max(first, 0)).every((program) => cannotFail(program, isOnlyPrinter(program)))
    ? undefined
    : "it prints a secret file and may then fail, and this agent lets nobody mask a failed command's output; instead: end the command with '|| true', or print only the names, as with cut -d= -f1"
}
