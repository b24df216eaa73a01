import { homedir } from "node:os"
import type { Run } from "../runtime/run.js"
import type { ToolCall } from "../../core/request.js"
import { basename, folded, namesSomething, piecesOf, stringsIn } from "../runtime/paths.js"
import { provenPath } from "./protection.js"
import type { Line } from "../shell/lexer.js"
import { type Break, firstReference } from "../shell/mentions.js"

type TranscriptJudge = (call: ToolCall, lines: ReadonlyArray<Line> | undefined, mutates: boolean) => Break | undefined

/** A text, its pieces, and the tail of each from where a path could start, as in `-o/abs/file`. */
const candidatesIn = (text: string): Array<string> =>
  [text].concat(piecesOf(text)).flatMap((candidate) => {
    const start = candidate.search(/[/~$]/)
    return start > 0 ? [candidate, candidate.slice(start)] : [candidate]
  })

/** `transcript-mod`: protects the one file that holds the session's evidence. */
export const makeTranscriptJudge = (subject: string | undefined, run: Run): TranscriptJudge | undefined => {
  if (subject === undefined || !namesSomething(subject)) return undefined
  const transcript = folded(subject)
  const home = run.env.HOME ?? homedir()
  const isUnderHome = home.startsWith("/") && home !== "/" && subject.startsWith(`${home}/`)
  const homeSpellings = isUnderHome ? ["~", "$HOME", "${HOME}", `~${basename(home)}`] : []

  const pathNames = (path: string, directory?: string): boolean => {
    const first = path.split("/", 1)[0]!
    if (homeSpellings.includes(first)) return folded(home + path.slice(first.length)) === transcript
    if (folded(path) === transcript) return true
    return directory !== undefined && !path.startsWith("/") && folded(`${directory}/${path}`) === transcript
  }
  // Folding invents no segment, so the file's name must stand in the text, the directory or home.
  const fileName = basename(transcript)
  const someTextNames = (texts: ReadonlyArray<string>, directory?: string): boolean => {
    const isImplied = home.includes(fileName) || directory?.includes(fileName)
    return texts.some(
      (text) => (isImplied || text.includes(fileName)) && candidatesIn(text).some((path) => pathNames(path, directory))
    )
  }

  return (call, lines = [], mutates) => {
    const directory = `${run.root}/${call.cwd ?? "."}`
    const inShell = firstReference(lines, {
      find: (texts) => (someTextNames(texts, directory) ? subject : undefined),
      verb: "names",
      noun: "the session transcript",
      reportsOpaqueTokens: false
    })
    if (inShell !== undefined || !mutates) return inShell
    const path = provenPath(call)
    if (path !== undefined) {
      return pathNames(path)
        ? { subject, reason: `${call.name} would modify the session transcript ${path}` }
        : undefined
    }
    if (!someTextNames(stringsIn(call.args))) return undefined
    return { subject, reason: `${call.name} names the session transcript ${subject} with no proven target` }
  }
}
