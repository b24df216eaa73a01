// Expands a word as the shell would, as far as that is possible without running anything. Globs are not expanded.
import { forEachChild, type ParameterExpansionPart, type SyntaxNode, type Word, type WordPart } from "unbash"
import { parseCommand } from "./parse.js"
import { unknown } from "./program.js"

/** Marks where an expanded word splits into separate arguments. It also separates the elements of an array. */
export const split = "\uE001"

export interface ExpansionContext {
  readonly variable: (name: string) => string | undefined
  /** Follows a command substitution, and returns what it prints. */
  readonly run: (script: SyntaxNode) => string
  /** Counts work towards the limit. */
  readonly charge: (characters: number) => void
}

/**
 * Handles a node whose value cannot be known. The substitutions inside it are still followed, since they run programs.
 */
export const skim = (node: SyntaxNode, scope: ExpansionContext): string => {
  if (node.type === "Script") scope.run(node)
  else forEachChild(node, (child) => skim(child, scope))
  return unknown
}

const parameterValue = (part: ParameterExpansionPart, scope: ExpansionContext): string => {
  const { parameter, prefix, index, operation } = part
  const isWhole = prefix === undefined && (index === undefined || /^[@*]$/.test(index.text))
  const value = isWhole ? scope.variable(parameter) : undefined
  if (operation?.type === "Default" && isWhole) {
    const operand = expandedText(operation.operand, scope)
    return /[-=]/.test(operation.operator)
      ? value || operand
      : operation.operator.endsWith("?")
        ? (value ?? unknown)
        : unknown
  }
  skim(part, scope)
  if (value === undefined || operation === undefined) return value ?? unknown
  if (operation.type !== "Remove") return unknown
  // Trimming a relative path that stays in the working directory gives another path in that directory.
  return operation.operand.text === "/"
    ? value
    : /^\/|\.\./.test(value) || value.startsWith(unknown)
      ? unknown
      : `./${unknown}`
}

const expansionOf = (part: WordPart, scope: ExpansionContext): string => {
  if (part.type === "SimpleExpansion") return scope.variable(part.text.slice(1)) ?? unknown
  if (part.type === "ParameterExpansion") return parameterValue(part, scope)
  if (part.type === "CommandExpansion" && part.script) return scope.run(part.script).replace(/(?<!\n)\n+$/, "")
  const value = skim(part, scope)
  // A glob stands for names in the working directory. As `unknown`, it would count as a path that could be anywhere.
  return part.type === "ExtendedGlob" ? "*" : part.type === "Glob" || part.type === "BraceExpansion" ? part.text : value
}

const partText = (part: WordPart, scope: ExpansionContext, isQuoted: boolean): string => {
  if (part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted") return part.value
  if (part.type === "DoubleQuoted" || part.type === "LocaleString") return quotedText(part.parts, scope)
  const value = expansionOf(part, scope)
  scope.charge(value.length)
  return isQuoted ? value : value.replace(/\s+/g, split)
}

export const quotedText = (parts: ReadonlyArray<WordPart>, scope: ExpansionContext): string =>
  parts.map((part) => partText(part, scope, true)).join("")

const withHome = (text: string, word: Word, scope: ExpansionContext): string =>
  /^~[\w-]*(?:\/|$)/.test(word.text)
    ? text.replace(/^~([\w-]*)/, (_, user) => (user ? `/home/${user}` : scope.variable("HOME")!))
    : text

/** Expands a word without splitting it into arguments, as the shell does in an assignment. */
export const expandedText = (word: Word, scope: ExpansionContext): string =>
  withHome(word.parts ? quotedText(word.parts, scope) : word.value, word, scope)

/** Expands the first innermost brace group of a word, so `a{b,c}` gives the words `ab` and `ac`. */
const alternativesOf = (word: Word, scope: ExpansionContext): ReadonlyArray<Word> | undefined => {
  const part = word.parts?.find(({ type }) => type === "BraceExpansion")
  const group = part && /(?<!\$)\{((?:[^{}()\s]|\$\{\w+\})*)\}/.exec(part.text)
  if (!group?.[1]!.includes(",")) return undefined
  const start = part!.pos - word.pos + group.index
  const [before, after] = [word.text.slice(0, start), word.text.slice(start + group[0].length)]
  const choices = group[1]!.split(",")
  scope.charge(choices.length * (word.text.length + 100))
  const command = parseCommand(`: ${choices.map((choice) => before + choice + after).join(" ")}`).commands[0]?.command
  return command?.type === "Command" ? command.args.filter((arg) => arg.type === "Word") : undefined
}

/** Expands a word into the arguments that the program receives. */
export const fieldsOf = (word: Word, scope: ExpansionContext): Array<string> => {
  const alternatives = alternativesOf(word, scope)
  if (alternatives !== undefined) return alternatives.flatMap((each) => fieldsOf(each, scope))
  const text = word.parts?.map((part) => partText(part, scope, false)).join("") ?? word.value
  const fields = withHome(text, word, scope).split(split)
  return fields.length === 1 && /^["']/.test(word.text) && !word.text.includes("@") ? fields : fields.filter(Boolean)
}
