// Sorts a program's arguments into flags and operands. All spellings of a flag get the same name.
import { knownOptions, singleDashPrograms, usualOptions } from "./options.js"

interface Flag {
  /** The flag's name without dashes. It is the long name if options.ts gives one. */
  readonly name: string
  readonly value: string | undefined
  /** The flag's index among the arguments. */
  readonly at: number
}

interface Operand {
  readonly text: string
  readonly at: number
  /** True if the operand follows an unknown flag, and so may really be that flag's value. */
  readonly mayBeValue: boolean
}

export interface Arguments {
  readonly flags: ReadonlyArray<Flag>
  readonly operands: ReadonlyArray<Operand>
}

type OptionTable = Map<string, { readonly names: ReadonlyArray<string>; readonly takesValue: boolean }>

const addOptions = (options: OptionTable, listed: string): void => {
  for (const option of listed.split(" ")) {
    const spellings = option.replace("=", "").split("/")
    const meaning = { names: spellings.at(-1)!.split("+"), takesValue: option.endsWith("=") }
    for (const spelling of spellings) options.set(spelling, meaning)
  }
}

const spellOut = ([first, ...rest]: ReadonlyArray<string>): Array<string> =>
  first!.split("|").flatMap((word) => (rest.length === 0 ? word : spellOut(rest).map((end) => `${word} ${end}`)))

const optionsByCommand: ReadonlyMap<string, string> = new Map(
  Object.entries(knownOptions).flatMap(([key, listed]) => spellOut(key.split(" ")).map((each) => [each, listed]))
)

const deepestSubcommand = 2

export const readArguments = (program: string, args: ReadonlyArray<string>): Arguments => {
  const flags: Array<Flag> = []
  const operands: Array<Operand> = []
  const options: OptionTable = new Map()
  addOptions(options, optionsByCommand.get(program) ?? usualOptions)
  let [at, flagsHaveEnded, mayBeValue] = [0, false, false]

  /** Returns true if the flag took a value. */
  const addFlag = (spelling: string, attached: string | undefined): boolean => {
    const { names, takesValue } = options.get(spelling) ?? { names: [spelling], takesValue: false }
    const [place, value] = [at, takesValue ? (attached ?? args[++at]) : attached]
    for (const name of names) flags.push({ name, value, at: place })
    mayBeValue = !options.has(spelling) && attached === undefined
    return takesValue
  }

  // Git accepts any prefix of a long option, so the prefix is expanded to the full name.
  const inFull = (name: string): string =>
    program !== "git" || options.has(name) ? name : ([...options.keys()].find((key) => key.startsWith(name)) ?? name)

  const addOperand = (given: string): void => {
    const text = given === "i" && operands.length === 0 && /^(?:p?npm|bun)$/.test(program) ? "install" : given
    operands.push({ text, at, mayBeValue })
    mayBeValue = false
    if (operands.length > deepestSubcommand) return
    const listed = optionsByCommand.get([program, ...operands.map((operand) => operand.text)].join(" "))
    if (listed !== undefined) addOptions(options, listed)
  }

  for (; at < args.length; at++) {
    const word = args[at]!
    if (flagsHaveEnded || !/^-./s.test(word)) addOperand(word)
    else if (word === "--") [flagsHaveEnded, mayBeValue] = [true, false]
    else if (word.startsWith("--") || singleDashPrograms.includes(program)) {
      const [, name, value] = /^--?([^=]*)(?:=(.*))?$/s.exec(word)!
      addFlag(inFull(name!), value)
    } else {
      for (let i = 1; i < word.length; i++) {
        const rest = options.get(word[i]!)?.takesValue ? word.slice(i + 1) || undefined : undefined
        if (addFlag(word[i]!, rest)) break
      }
    }
  }
  return { flags, operands }
}

/** Returns only the flags that come before the operand with this index. */
export const flagsBefore = ({ flags, operands }: Arguments, operand: number): Arguments => ({
  flags: flags.filter(({ at }) => at < (operands[operand]?.at ?? Infinity)),
  operands: []
})

export const hasFlag = ({ flags }: Arguments, ...names: ReadonlyArray<string>): boolean =>
  flags.some(({ name }) => names.includes(name))

export const flagValues = ({ flags }: Arguments, ...names: ReadonlyArray<string>): Array<string> =>
  flags.flatMap(({ name, value }) => (names.includes(name) ? (value ?? []) : []))

export const textsOf = ({ operands }: Arguments): Array<string> => operands.map(({ text }) => text)

/** Whether the program was asked only for its help or for a dry run. */
export const onlyPretends = ({ flags, operands }: Arguments): boolean =>
  flags.some(
    ({ name, value = "" }) =>
      /^(?:help|dry-?run|preview-only|pretend|what-if)$/.test(name) && !/^(?:false|none|0)$/.test(value)
  ) || flags.some(({ name, value, at }) => name === "h" && value === undefined && at > (operands.at(-1)?.at ?? 0))
