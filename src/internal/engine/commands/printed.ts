// Predicts what a program prints, as far as its arguments show. The output matters because it can become the input or
// an argument of another program.
import { posix } from "node:path"
import { hasFlag, textsOf, flagValues } from "./arguments.js"
import { pathFrom, type Program, unknown } from "./program.js"

const unescaped = (text: string): string => text.replaceAll("\\n", "\n").replaceAll("\\t", "\t").replaceAll("\\0", "\n")

const formatted = ([format = "", ...values]: ReadonlyArray<string>): string => {
  const pieces = unescaped(format).split(/%[sbdq]/)
  if (pieces.length === 1) return pieces[0]!
  // `printf` repeats the format until the values run out.
  let [text, next] = ["", 0]
  do text += pieces.reduce((start, piece) => start + (values[next++] ?? "") + piece)
  while (next < values.length && text.length < 1e7)
  return text
}

const narrowsFind = /^-(?!(?:type|mindepth|depth|xdev|print0?|delete|exec(?:dir)?|ok(?:dir)?|a|and)$)/

/**
 * Predicts the paths that `find` prints. Without a test, each starting point stands for everything in it. With a test,
 * the result is some unknown path below each starting point.
 */
export const foundBy = (args: ReadonlyArray<string>): Array<string> => {
  const words = args.filter((word) => !/^-[HLPEx]$/.test(word))
  const upTo = (end: RegExp): number => [...words, "-exec"].findIndex((word) => end.test(word))
  const [starts, tests] = [words.slice(0, upTo(/^[-(!]/)), words.slice(upTo(/^[-(!]/), upTo(/^-(?:exec|ok)/))]
  const isSought = (index: number): boolean =>
    /^-i?name$/.test(tests[index - 1] ?? "") &&
    !/^(?:!|-not)$/.test(tests[index - 2] ?? "") &&
    !/^(?:\) )?-prune -o/.test(tests.slice(index + 1, index + 4).join(" "))
  const names = tests.filter((_, index) => isSought(index)).map((name) => `/${unknown}/${name}`)
  const endings = names.length > 0 ? names : [tests.some((word) => narrowsFind.test(word)) ? `/${unknown}` : ""]
  return (starts.length > 0 ? starts : ["."]).flatMap((start) => endings.map((ending) => start + ending))
}

/** These filters are assumed to print the same paths that they read. */
const filters = ["grep", "egrep", "rg", "sort", "uniq", "head", "tail", "tr", "tee", "cat", "sed", "awk", "cut"]

const lines = (texts: ReadonlyArray<string>): string => texts.map((text) => `${text}\n`).join("")

export const printedBy = (
  program: Program,
  { root, temp }: { readonly root: string; readonly temp: string }
): string => {
  const { name, args, cwd, stdin } = program
  const operands = textsOf(program)
  const [first = unknown] = operands
  switch (name) {
    case "echo":
      return lines([unescaped(args.slice(/^-[neE]+$/.test(args[0] ?? "") ? 1 : 0).join(" "))])
    case "printf":
      return formatted(args)
    case "pwd":
      return lines([cwd])
    case "dirname":
      return lines([first === unknown ? first : posix.dirname(first)])
    case "realpath":
    case "readlink":
      return lines([pathFrom(cwd, first)])
    case "mktemp":
      if (hasFlag(program, "p")) return `${first}/${unknown}`
      return operands.length === 0 || hasFlag(program, "t", "tmpdir")
        ? `${flagValues(program, "tmpdir")[0] ?? temp}/${unknown}`
        : first
    case "find":
      return lines(foundBy(args))
    case "which":
    case "command":
      return lines(operands)
    case "seq":
    case "basename":
    case "ls":
      return lines(hasFlag(program, "d") ? operands : [`./${unknown}`])
    case "git":
      if (hasFlag(program, "show-toplevel")) return root
      return first === "rev-parse" && hasFlag(program, "git-dir") ? `${root}/.git` : `./${unknown}\n`
    default:
      if (/^(?:grep|rg)$/.test(name) && hasFlag(program, "l", "L")) return `${operands[1] ?? "."}/${unknown}\n`
      if (name === "cat" && operands.some((operand) => operand !== "-")) return unknown
      return filters.includes(name) ? stdin : unknown
  }
}
