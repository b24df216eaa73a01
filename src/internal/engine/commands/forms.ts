// A form describes a set of commands, as in `npm|pnpm publish` or `git push ... +*`. Its flags match in any order and
// in any spelling. Its operands must be the command's first operands, but one that follows `...` may come anywhere
// later. `|` separates alternatives. In an operand, `*` stands for any text and `?` for one character. A flag that is
// turned off, as in `--push=false`, counts as not given.
import { ensure } from "../../core/fault.js"
import { type Arguments, readArguments, textsOf } from "./arguments.js"
import { programName } from "./program.js"

export interface Form {
  readonly programs: ReadonlyArray<string>
  readonly operands: ReadonlyArray<string>
  readonly flags: ReadonlyArray<{ readonly name: string; readonly value?: string | undefined }>
}

const fits = (pattern: string, word: string): boolean => {
  if (!/[*?]/.test(pattern)) return pattern.toLowerCase().split("|").includes(word.toLowerCase())
  const source = pattern
    .replace(/[\\^$.+()[\]{}]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll("*", ".*")
  return new RegExp(`^(?:${source})$`, "is").test(word)
}

/** Parses a form from this package's own tables, where every flag is written with its long name. */
export const formOf = (text: string): Form => {
  const [program, ...words] = text.split(" ")
  const flags = words.filter((word) => word.startsWith("-")).map((word) => word.replace(/^-+/, "").split("="))
  return {
    programs: program!.split("|"),
    operands: words.filter((word) => !word.startsWith("-")),
    flags: flags.map(([name, value]) => ({ name: name!, value }))
  }
}

const nestsSubcommands = ["gh", "docker", "podman", "aws", "gcloud", "az"]

/** Parses the words of a `forbid-run` rule, which users write as they would type them. Throws a `Fault` if invalid. */
export const formOfWords = (words: string): Form => {
  const [first = "", ...args] = words.trim().split(/\s+/)
  ensure(/^[^-=][^=]*$/.test(first), "it must start with a program, as in 'git commit --no-verify'")
  ensure(!/["'`|&;<>()$\\]/.test(words), "it must be the plain words of one command, with no quotes or operators")
  const program = programName(first)
  const read = readArguments(program, args)
  const texts = textsOf(read)
  // Only a subcommand must come first. A file, a package or a branch may stand anywhere.
  const subcommands = !/^[a-z][\w:-]*$/.test(texts[0] ?? "") ? 0 : nestsSubcommands.includes(program) ? 2 : 1
  const operands = texts.flatMap((text, index) => (index < subcommands ? text : ["...", text]))
  return { programs: [program], operands, flags: read.flags }
}

/**
 * Matches a command against a form. Returns how many of the command's operands the match used up, or `undefined` if the
 * command does not match.
 */
export const matchForm = (form: Form, program: string, { flags, operands }: Arguments): number | undefined => {
  if (!form.programs.includes(program)) return undefined
  const isGiven = ({ name, value }: Form["flags"][number]): boolean =>
    flags.some(
      (flag) => flag.name === name && (value === undefined ? flag.value !== "false" : fits(value, flag.value ?? ""))
    )
  if (!form.flags.every(isGiven)) return undefined
  let next = 0
  for (const [index, pattern] of form.operands.entries()) {
    if (pattern === "...") continue
    const maySkip = (): boolean => form.operands[index - 1] === "..." || operands[next]!.mayBeValue
    while (next < operands.length && !fits(pattern, operands[next]!.text) && maySkip()) next++
    if (next === operands.length || !fits(pattern, operands[next++]!.text)) return undefined
  }
  return next
}
