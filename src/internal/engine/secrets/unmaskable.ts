// Finds a command that plainly prints a secret file in a way that the masking of its output might miss.
import { existsSync, statSync } from "node:fs"
import { NoAnswer } from "../../core/outcome.js"
import { pathsMatching } from "../commands/disk.js"
import { followLine } from "../commands/flatten.js"
import { printedBy } from "../commands/printed.js"
import { pathFrom, type Program, unknown } from "../commands/program.js"
import { readBytes, unlessUnreadable } from "../runtime/files.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { largestFile } from "./finder.js"
import { isSearch, operandsOf, shownBy } from "./printers.js"
import type { ProjectSecrets } from "./project.js"
import type { Selection } from "./selection.js"
import { secretsIn } from "./values.js"

// In a program's predicted output, these stand for secret values that masking would find, and for those it would not.
const [maskable, unmaskable] = ["\uE002", "\uE003"]
const marks = /[\uE002\uE003]/g

const filesOf = (program: Program): Array<string> =>
  operandsOf(program).files.flatMap((file) => pathsMatching(pathFrom(program.cwd, file)))

const smallTextOf = (path: string): string =>
  unlessUnreadable(() => {
    const stats = statSync(path)
    return stats.isFile() && stats.size <= largestFile ? readBytes(path).toString() : ""
  }) ?? ""

/** Values are not read from files outside the root, so the masker knows none of theirs. */
const secretLinesOf = (path: string, rule: Selection, secrets: ProjectSecrets): Array<[line: string, mark: string]> => {
  const local = secrets.local(path)
  if (!rule.covers(local)) return []
  const text = smallTextOf(path)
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
  const predict: typeof printedBy = (program, places) => {
    const isPrinter = shownBy(program, []) !== "nothing" || isSearch(program)
    const read =
      isPrinter && !program.isElsewhere ? filesOf(program).flatMap((path) => secretLinesOf(path, rule, secrets)) : []
    const piped = program.stdin
      .split("\n")
      .flatMap((line) => line.match(marks)?.map((mark) => [line, mark] as const) ?? [])
    const lines = [...read, ...piped]
    const shown =
      lines.length === 0
        ? "nothing"
        : shownBy(
            program,
            lines.map(([line]) => line)
          )
    if (shown === "nothing") return printedBy(program, places).replace(marks, unknown)
    printers.push(program)
    if (read.length > 0) readers.push(program)
    // A later search needs each line's words. Its punctuation is dropped, since `eval` may parse the line.
    return lines
      .map(([line, mark]) => `${line.replace(/[^\w=]/g, "_")}${shown === "pieces" ? unmaskable : mark}\n`)
      .join("")
  }
  const followed = unlessTooLarge(() => followLine(text, cwd, cwd, predict))
  if (followed instanceof NoAnswer) return undefined
  const { programs, printed } = followed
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
