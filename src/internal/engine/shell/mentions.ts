import { basename } from "../runtime/paths.js"
import type { Command, Line } from "./lexer.js"
import { detectedWrites } from "./writes.js"

/** What a built-in judge found. */
export interface Break {
  readonly subject: string
  readonly reason: string
  /** The file that would change, where that is known more exactly than the subject says. */
  readonly path?: string | undefined
}

/** The things that a command line must leave alone, and how reasons speak of them. */
interface Watched {
  /** The subjects that some texts refer to. `isPlace` is false for a program's name and for text it only prints. */
  readonly find: (texts: ReadonlyArray<string>, isPlace: boolean) => ReadonlyArray<string>
  readonly verb: "mentions" | "names"
  readonly noun: "protected path" | "the session transcript"
  readonly reportsOpaqueTokens: boolean
}

type Report = (subjects: ReadonlyArray<string>, reason: (subject: string) => string) => void

const searchSpan = (span: string, { find, verb, noun }: Watched, report: Report): void => {
  const bare = span.replace(/['"\\]/g, "")
  const subjects = find([bare].concat(bare.split(/[;&|<>]/)), true)
  report(subjects, (subject) => `untokenizable command line ${verb} ${noun} ${subject}`)
}

const searchCommand = (command: Command, { find, verb, noun, reportsOpaqueTokens }: Watched, report: Report): void => {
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

/** Any reference breaks, whatever the command does. Each subject is listed once, with the first reason found. */
export const referencesIn = (lines: ReadonlyArray<Line>, watched: Watched): Array<Break> => {
  const breaks = new Map<string, Break>()
  const report: Report = (subjects, reason) => {
    for (const subject of subjects) if (!breaks.has(subject)) breaks.set(subject, { subject, reason: reason(subject) })
  }
  for (const { unread, commands } of lines) {
    for (const span of unread) searchSpan(span, watched, report)
    for (const command of commands) searchCommand(command, watched, report)
  }
  return [...breaks.values()]
}
