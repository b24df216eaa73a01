// Splits a command line into simple commands, and ignores structure such as loops and subshells. pdks reads commands
// this way, and a real Bash parser would give different verdicts.
import { spend } from "../runtime/deadline.js"
import { refuseAsTooLarge } from "../runtime/tooLarge.js"
import { type Scanned, scanSubstitution, scanWord, type Word } from "./words.js"

interface Redirect {
  readonly operator: string
  readonly target: Word
}

export interface LexedCommand {
  readonly words: Array<Word>
  readonly redirects: Array<Redirect>
}

export interface LexedLine {
  readonly commands: ReadonlyArray<LexedCommand>
  readonly unread: ReadonlyArray<string>
}

interface HereDocument {
  readonly delimiter: string
  readonly ignoresTabs: boolean
}

// A `#` directly after a process substitution does not start a comment.
const blanksAndComment = /[ \t]*(?:(?<!\))#[^\n]*)?/y
const blanks = /[ \t]*/y
const separator = /&&|&(?!>)|[;|\n]/y
const processSubstitution = /[<>]\(/y
const redirectOperator = /&>>?|\d*>[>|&]?|<<[<-]?|<&?/y

// A word takes a few hundred bytes of memory. The body of a here-document is skipped, so it does not count.
const mostTokens = 1_000_000

/** Reads a command line. Any part that cannot be read is listed in `unread`. */
export const lex = (line: string): LexedLine => {
  const commands: Array<LexedCommand> = []
  const unread: Array<string> = []
  const hereDocuments: Array<HereDocument> = []
  let command: LexedCommand = { words: [], redirects: [] }
  let [at, tokens] = [0, 0]
  spend(2000 * line.length)

  const peek = (token: RegExp): string | undefined => {
    token.lastIndex = at
    return token.exec(line)?.[0]
  }
  const take = (token: RegExp): string | undefined => {
    const text = peek(token)
    at += text?.length ?? 0
    return text
  }
  const takeWord = (): Scanned => {
    const word = peek(processSubstitution) ? scanSubstitution(line, at) : scanWord(line, at)
    if (word.unclosedAt !== undefined) unread.push(line.slice(word.unclosedAt))
    at = word.end
    return word
  }
  const endCommand = (): void => {
    if (command.words.length + command.redirects.length === 0) return
    commands.push(command)
    command = { words: [], redirects: [] }
  }
  const skipBody = ({ delimiter, ignoresTabs }: HereDocument): void => {
    while (at < line.length) {
      const lineFeed = line.indexOf("\n", at)
      const bodyLine = line.slice(at, lineFeed < 0 ? line.length : lineFeed)
      at += bodyLine.length + 1
      if ((ignoresTabs ? bodyLine.replace(/^\t+/, "") : bodyLine) === delimiter) return
    }
  }
  const takeTarget = (operator: string): void => {
    const afterOperator = at
    take(blanks)
    const substitutes = peek(processSubstitution) !== undefined
    const target = takeWord()
    if (target.unclosedAt !== undefined && !substitutes) command.words.push(target)
    else if (target.text === "") {
      unread.push(operator)
      at = afterOperator
    } else if (operator === "<<" || operator === "<<-") {
      hereDocuments.push({ delimiter: target.text, ignoresTabs: operator === "<<-" })
    } else {
      const opaque = target.opaque || target.text.startsWith("(")
      command.redirects.push({ operator, target: { text: target.text, opaque } })
    }
  }

  for (take(blanksAndComment); at < line.length; take(blanksAndComment)) {
    if (++tokens > mostTokens) refuseAsTooLarge("a command has", mostTokens, "words")
    const ending = take(separator)
    if (ending !== undefined) {
      endCommand()
      if (ending === "\n") hereDocuments.splice(0).forEach(skipBody)
      continue
    }
    const operator = peek(processSubstitution) ? undefined : take(redirectOperator)
    if (operator === undefined) command.words.push(takeWord())
    else takeTarget(operator)
  }
  endCommand()
  return { commands, unread }
}
