// Parses a command line as Bash does. The lexer in shell/ cannot be used for this, because it must read commands as
// pdks does, without their structure.
import { parse, type ParsedScript } from "unbash"
import { NoAnswer } from "../../core/outcome.js"
import { refuseAsTooLarge } from "../runtime/tooLarge.js"

const longestCommand = 1024 * 1024

/**
 * Throws a `NoAnswer` if the command is too long. Syntax errors are not thrown: each script in the result lists its
 * own.
 */
export const parseCommand = (command: string): ParsedScript =>
  command.length > longestCommand ? refuseAsTooLarge("a command has", longestCommand, "characters") : parse(command)

export const ensureParsed = ({ errors }: ParsedScript): void => {
  if (errors?.[0]) throw new NoAnswer("InvalidInput", `the command does not parse: ${errors[0].message}`)
}
