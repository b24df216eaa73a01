import * as CommandDescriptor from "@effect/cli/CommandDescriptor"
import type * as Usage from "@effect/cli/Usage"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { mistake, type Stop } from "./output.js"

const builtIns = ["--help", "-h", "--version", "--completions"]

/** The command's name and then its options, each with whether it takes a value. */
const namesIn = (usage: Usage.Usage): Array<readonly [string, boolean]> => {
  if ("names" in usage) return usage.names.map((name) => [name, Option.isSome(usage.acceptedValues)])
  if ("left" in usage) return [...namesIn(usage.left), ...namesIn(usage.right)]
  return "usage" in usage ? namesIn(usage.usage) : []
}

/**
 * Puts the arguments in the one order that the parser takes: command, options, operands. Left to itself, it would
 * also read a mistyped option as an operand.
 */
export const arrange = Effect.fnUntraced(function* (
  args: ReadonlyArray<string>,
  commands: ReadonlyArray<{ readonly descriptor: CommandDescriptor.Command<unknown> }>
): Effect.fn.Return<ReadonlyArray<string>, Stop> {
  const usages = commands.map(({ descriptor }) => namesIn(CommandDescriptor.getUsage(descriptor)))
  const takesValue = new Map(usages.flat())
  const options = new Map<string, ReadonlyArray<string>>()
  const operands: Array<string> = []
  const rest = [...args]
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") operands.push(...rest.splice(0))
    else if (arg === "--completions") return args
    else if (!arg.startsWith("--") && !builtIns.includes(arg)) operands.push(arg)
    else {
      const [, name = arg, inline] = /^([^=]*)=(.*)$/s.exec(arg) ?? []
      if (options.has(name)) return yield* mistake(`${name} is given twice`)
      const value = inline ?? (takesValue.get(name) ? rest.shift() : undefined)
      if (takesValue.get(name) && (!value || value.startsWith("--"))) return yield* mistake(`${name} needs a value`)
      options.set(name, value === undefined ? [name] : [name, value])
    }
  }

  const command = operands.splice(0, 1)
  const known = usages.find(([first]) => first?.[0] === command[0])?.map(([name]) => name)
  if (known === undefined && command.length > 0)
    return yield* mistake(`there is no command ${command[0]}; pdks-effect --help lists them`)
  const unknown = [...options.keys()].find((name) => !builtIns.includes(name) && !known?.includes(name))
  if (unknown !== undefined)
    return yield* mistake(`${command[0] ?? "pdks-effect"} has no option ${unknown}; see --help`)
  return [...command, ...[...options.values()].flat(), ...(operands.length > 0 ? ["--", ...operands] : [])]
})
