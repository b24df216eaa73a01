import { basename } from "../runtime/paths.js"
import type { Command, Line } from "./lexer.js"
import { detectedWrites } from "./writes.js"

/** What a built-in judge found. */
export interface Break {
  readonly subject: string
  readonly reason: string
}

/** The thing that a command line must leave alone, and how reasons speak of it. */
interface Watched {
  /** The subject that some text refers to. `isPlace` is false for a program's name and for text it only prints. */
  readonly find: (texts: ReadonlyArray<string>, isPlace: boolean) => string | undefined
  readonly verb: "mentions" | "names"
  readonly noun: "protected path" | "the session transcript"
  readonly reportsOpaqueTokens: boolean
}

const breakInSpan = (span: string, { find, verb, noun }: Watched): Break | undefined => {
  const bare = span.replace(/['"\\]/g, "")
  const subject = find([bare].concat(bare.split(/[;&|<>]/)), true)
  return subject === undefined
    ? undefined
    : { subject, reason: `untokenizable command line ${verb} ${noun} ${subject}` }
}

const breakInCommand = (command: Command, { find, verb, noun, reportsOpaqueTokens }: Watched): Break | undefined => {
  for (const { rule, target } of detectedWrites(command)) {
    const subject = find([target.text], true)
    if (subject !== undefined) return { subject, reason: `${rule} targets ${noun} ${subject}` }
  }
  const { words, redirects } = command
  const first = words[0]?.text ?? ""
  const onlyPrints = ["echo", "printf"].includes(basename(first))
  const tokens = words.concat(redirects.map(({ target }) => target))
  const found = tokens.map(({ text }, i) => find([text], i >= words.length || (i > 0 && !onlyPrints)))
  const subject = found.find((each) => each !== undefined)
  if (subject === undefined) return undefined
  if (reportsOpaqueTokens && tokens.some(({ opaque }, i) => opaque && found[i] !== undefined)) {
    return { subject, reason: `${noun} ${subject} inside an opaque token` }
  }
  if (redirects.some(({ operator, target }) => operator.includes(">") && target.opaque)) {
    return { subject, reason: `opaque redirect target alongside ${noun} ${subject}` }
  }
  return { subject, reason: `${first} ${verb} ${noun} ${subject} without read-only proof` }
}

/** Any reference breaks, whatever the command does; the first one found gives the reason. */
export const firstReference = (lines: ReadonlyArray<Line>, watched: Watched): Break | undefined => {
  for (const { unread, commands } of lines) {
    for (const span of unread) {
      const found = breakInSpan(span, watched)
      if (found !== undefined) return found
    }
    for (const command of commands) {
      const found = breakInCommand(command, watched)
      if (found !== undefined) return found
    }
  }
  return undefined
}
