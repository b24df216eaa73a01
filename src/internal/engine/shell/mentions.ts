import { basename } from "../runtime/paths.js"
import type { LexedCommand, LexedLine } from "./lexer.js"
import { detectedWrites } from "./writes.js"

/** A break of one of the built-in rules. */
export interface BuiltInBreak {
  readonly subject: string
  readonly reason: string
  /** The file that would change, if that is known more exactly than from `subject`. */
  readonly path?: string | undefined
}

/** Describes what a command must not refer to, and gives the words that a reason uses for it. */
interface ProtectedSubjects {
  /**
   * Returns the subjects to which the texts refer. `isPlace` is false if the text cannot be a path in the working
   * directory, because it is a program's name or is only printed.
   */
  readonly find: (texts: ReadonlyArray<string>, isPlace: boolean) => ReadonlyArray<string>
  readonly verb: "mentions" | "names"
  readonly noun: "protected path" | "the session transcript"
  readonly reportsOpaqueTokens: boolean
}

type Report = (subjects: ReadonlyArray<string>, reason: (subject: string) => string) => void

const searchSpan = (span: string, { find, verb, noun }: ProtectedSubjects, report: Report): void => {
  const bare = span.replace(/['"\\]/g, "")
  const subjects = find([bare].concat(bare.split(/[;&|<>]/)), true)
  report(subjects, (subject) => `untokenizable command line ${verb} ${noun} ${subject}`)
}

const searchCommand = (
  command: LexedCommand,
  { find, verb, noun, reportsOpaqueTokens }: ProtectedSubjects,
  report: Report
): void => {
  for (const { rule, target } of detectedWrites(command)) {
    report(find([target.text], true), (subject) => `${rule} targets ${noun} ${subject}`)
  }
  const { words, redirects } = command
  const first = words[0]?.text ?? ""
  const onlyPrints = ["echo", "printf"].includes(basename(first))
  let isInOpaqueToken = false
  const subjects = new Set<string>()
  words.concat(redirects.map(({ target }) => target)).forEach(({ text, opaque }, i) => {
    const found = find([text], i >= words.length || (i > 0 && !onlyPrints))
    isInOpaqueToken ||= opaque && found.length > 0
    for (const subject of found) subjects.add(subject)
  })
  const hasOpaqueTarget = redirects.some(({ operator, target }) => operator.includes(">") && target.opaque)
  report([...subjects], (subject) => {
    if (reportsOpaqueTokens && isInOpaqueToken) return `${noun} ${subject} inside an opaque token`
    if (hasOpaqueTarget) return `opaque redirect target alongside ${noun} ${subject}`
    return `${first} ${verb} ${noun} ${subject} without read-only proof`
  })
}

/**
 * Finds the references to protected subjects. Any reference is a break, even in a command that only reads. Each subject
 * is listed once, with the first reason found.
 */
export const referencesIn = (lines: ReadonlyArray<LexedLine>, watched: ProtectedSubjects): Array<BuiltInBreak> => {
  const breaks = new Map<string, BuiltInBreak>()
  const report: Report = (subjects, reason) => {
    for (const subject of subjects) if (!breaks.has(subject)) breaks.set(subject, { subject, reason: reason(subject) })
  }
  for (const { unread, commands } of lines) {
    for (const span of unread) searchSpan(span, watched, report)
    for (const command of commands) searchCommand(command, watched, report)
  }
  return [...breaks.values()]
}
