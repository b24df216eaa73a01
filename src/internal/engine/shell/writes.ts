import { basename, relativise, under } from "../runtime/paths.js"
import type { LexedCommand, LexedLine } from "./lexer.js"
import type { Word } from "./words.js"

interface Write {
  readonly rule: "redirect-write" | "tee" | "sed-in-place"
  readonly target: Word
}

const writeTargets = ({ redirects }: LexedCommand): Array<Word> =>
  redirects
    .filter(({ operator }) => operator.includes(">"))
    .filter(({ operator, target }) => !(operator.endsWith(">&") && /^(\d+-?|-)$/.test(target.text)))
    .map(({ target }) => target)

const operands = (args: ReadonlyArray<Word>, optionsWithValue: ReadonlyArray<string> = []): Array<Word> => {
  const found: Array<Word> = []
  for (let i = 0; i < args.length; i++) {
    const { text } = args[i]!
    if (text === "--") return found.concat(args.slice(i + 1))
    if (optionsWithValue.includes(text)) i++
    else if (text === "-" || !text.startsWith("-")) found.push(args[i]!)
  }
  return found
}

const filesEditedBySed = (args: ReadonlyArray<Word>): Array<Word> => {
  if (!args.some(({ text }) => /^(-i|--in-place(=|$))/.test(text))) return []
  const scriptIsAnOption = args.some(({ text }) => /^(-[ef]|--(expression|file)(=|$))/.test(text))
  return operands(args, ["-e", "-f", "--expression", "--file"]).slice(scriptIsAnOption ? 0 : 1)
}

const readable = (rule: Write["rule"], targets: ReadonlyArray<Word>): Array<Write> =>
  targets.filter(({ opaque }) => !opaque).map((target) => ({ rule, target }))

const programOf = (word: Word | undefined): string => (word === undefined || word.opaque ? "" : basename(word.text))

export const detectedWrites = (command: LexedCommand): Array<Write> => {
  const redirected = readable("redirect-write", writeTargets(command))
  const program = programOf(command.words[0])
  if (program === "tee") return redirected.concat(readable("tee", operands(command.words.slice(1))))
  if (program === "sed") return redirected.concat(readable("sed-in-place", filesEditedBySed(command.words.slice(1))))
  return redirected
}

const nameOf = ({ words }: LexedCommand): Word | undefined => words.find(({ text }) => !/^[A-Za-z_]\w*=/.test(text))

/** Whether the place that a target of this line names is certain. */
const knownIn = ({ commands }: LexedLine): ((target: Word) => boolean) => {
  const changesDirectory = commands.some((command) => ["cd", "pushd", "popd"].includes(programOf(nameOf(command))))
  return ({ text, opaque }) => !opaque && !text.startsWith("~") && (text.startsWith("/") || !changesDirectory)
}

/** The root-relative paths that a line certainly writes. */
export const writtenPaths = (line: LexedLine, root: string, cwd = "."): Array<string> => {
  const isKnown = knownIn(line)
  return line.commands
    .flatMap(detectedWrites)
    .flatMap(({ target }) => (isKnown(target) ? (relativise(root, under(under(root, cwd), target.text)) ?? []) : []))
}

/** Whether a line may write somewhere that its text does not show. */
export const isUnjudgeable = (line: LexedLine): boolean => {
  const isKnown = knownIn(line)
  const isDoubtful = (command: LexedCommand): boolean => {
    if (["eval", "bash", "sh", "zsh"].includes(basename(nameOf(command)?.text ?? ""))) return true
    const redirected = writeTargets(command)
    if (command.words.some(({ text }) => text.startsWith("(") || text.endsWith(")"))) {
      return redirected.length === 0 || !redirected.every(isKnown)
    }
    const targets = redirected.concat(detectedWrites(command).map(({ target }) => target))
    return targets.length > 0 ? !targets.every(isKnown) : command.words.some(({ opaque }) => opaque)
  }
  return line.unread.length > 0 || line.commands.some(isDoubtful)
}
