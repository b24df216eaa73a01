// Describes a command's options and operands, and parses its arguments.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import type * as Effect from "effect/Effect"
import { parseArgs } from "node:util"
import { ensure } from "../../internal/core/fault.js"
import type { Stop } from "./output.js"

export interface Option<A> {
  /** The name that the help shows for the option's value. A switch has no value, and so no placeholder. */
  readonly placeholder?: string
  readonly description: string
  readonly repeats?: boolean
  /** Parses the values that were given for the option. Throws a `Fault` if one is invalid. */
  readonly read: (values: ReadonlyArray<string>, flag: string) => A
}

type CommandOptions = Readonly<Record<string, Option<unknown>>>

export type ValuesOf<Some extends CommandOptions> = { readonly [Key in keyof Some]: ReturnType<Some[Key]["read"]> }

export interface Command<Some extends CommandOptions = CommandOptions, R = FileSystem | Path> {
  readonly description: string
  /** The operands as the help shows them: `<NEEDED>` or `[OPTIONAL]`, with `...` if the last one can repeat. */
  readonly operands?: ReadonlyArray<string>
  /** Each key becomes a flag, so `configLayer` is given as `--config-layer`. */
  readonly options: Some
  /** `afterDashes` are the operands that come after `--`. */
  run(
    options: ValuesOf<Some>,
    operands: ReadonlyArray<string>,
    afterDashes: ReadonlyArray<string>
  ): Effect.Effect<void, Stop, R>
}

/** A command that needs no service. */
export type PlainCommand = Command<CommandOptions, never>

export const makeCommand = <Some extends CommandOptions, R>(command: Command<Some, R>): Command<CommandOptions, R> =>
  command as Command<CommandOptions, R>

export const flagOf = (key: string): string => key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)

export const toggle = (description: string, isOn: boolean = false): Option<boolean> => ({
  description,
  read: ([value = String(isOn)], flag) => {
    ensure(/^(true|false|1|0|y|n|yes|no|on|off)$/.test(value), `${flag} takes no value but true or false`)
    return /^(true|1|y|yes|on)$/.test(value)
  }
})

export const text = (placeholder: string, description: string): Option<string | undefined> => ({
  placeholder,
  description,
  read: ([value]) => value
})

/** An option that may be given several times. */
export const texts = (placeholder: string, description: string): Option<ReadonlyArray<string>> => ({
  placeholder,
  description,
  repeats: true,
  read: (values) => values
})

export const choice = <const Word extends string>(
  words: ReadonlyArray<Word>,
  description: string
): Option<Word | undefined> => ({
  placeholder: words.join("|"),
  description,
  read: ([value], flag) => {
    const word = words.find((each) => each === value)
    ensure(word === value, `${flag} needs one of ${words.join(", ")}, not '${value}'`)
    return word
  }
})

export const number = (
  placeholder: string,
  description: string,
  expected: { readonly pattern: RegExp; readonly words: string }
): Option<number | undefined> => ({
  placeholder,
  description,
  read: ([value], flag) => {
    ensure(value === undefined || expected.pattern.test(value), `${flag} needs ${expected.words}, not '${value}'`)
    return value === undefined ? undefined : Number(value)
  }
})

export const withDefault = <A>(option: Option<A | undefined>, fallback: NoInfer<A>): Option<A> => ({
  ...option,
  read: (values, flag) => option.read(values, flag) ?? fallback
})

interface Words {
  /** The values given for each flag. A switch has the value `"true"`. */
  readonly flags: ReadonlyMap<string, ReadonlyArray<string>>
  readonly operands: ReadonlyArray<string>
}

/** Sorts the words into flags and operands. Nothing is refused yet, so that `--help` always works. */
export const sortWords = (args: ReadonlyArray<string>, options: CommandOptions): Words => {
  const valued = Object.keys(options).filter((key) => options[key]!.placeholder !== undefined)
  const types = Object.fromEntries(valued.map((key) => [flagOf(key), { type: "string" } as const]))
  // There are no short options, so a word such as `-rf` or `-1` is an operand. It is blanked here so that `parseArgs`
  // does not split it into letters.
  const blanked = args.map((word) => (word === "-h" ? "--help" : /^-[^-]/.test(word) ? "" : word))
  const flags = new Map<string, Array<string>>()
  const operands: Array<string> = []
  for (const token of parseArgs({ args: blanked, options: types, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") operands.push(args[token.index]!)
    if (token.kind !== "option") continue
    const value = token.inlineValue === false ? args[token.index + 1] : token.value
    const isMissing = value === undefined || (token.inlineValue === false && value.startsWith("--"))
    const fallback = Object.hasOwn(types, token.name) ? "" : "true"
    flags.set(token.name, [...(flags.get(token.name) ?? []), isMissing ? fallback : value])
  }
  return { flags, operands }
}

/** Parses the values of the options, and checks the number of operands. Throws a `Fault` for a mistake. */
export const readOptions = (name: string, command: Command, { flags, operands }: Words): ValuesOf<CommandOptions> => {
  const known = Object.keys(command.options).map(flagOf)
  const advice = command.operands ? "see --help, or put -- before an argument that starts with --" : "see --help"
  for (const flag of flags.keys()) ensure(known.includes(flag), `${name} has no option --${flag}; ${advice}`)

  const values = Object.entries(command.options).map(([key, { placeholder, read, repeats }]) => {
    const [flag, given] = [`--${flagOf(key)}`, flags.get(flagOf(key)) ?? []]
    ensure(repeats || given.length < 2, `${flag} is given twice`)
    ensure(placeholder === undefined || !given.includes(""), `${flag} needs a value`)
    return [key, read(given, flag)] as const
  })

  const expected = command.operands ?? []
  const missing = expected[operands.length]
  ensure(!missing?.startsWith("<"), `${name} needs ${missing}; see --help`)
  const surplus = expected.at(-1)?.includes("...") ? undefined : operands[expected.length]
  const remedy = expected.at(-1) === "<COMMAND>" ? "put the whole command in quotes" : "see --help"
  ensure(surplus === undefined, `${name} does not take '${surplus}'; ${remedy}`)
  return Object.fromEntries(values)
}
