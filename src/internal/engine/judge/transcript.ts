import { homedir } from "node:os"
import type { Run } from "../runtime/run.js"
import type { ToolCall } from "../../core/request.js"
import { basename, folded, namesSomething, piecesOf, stringsIn } from "../runtime/paths.js"
import { provenPath } from "./protection.js"
import type { LexedLine } from "../shell/lexer.js"
import { type BuiltInBreak, referencesIn } from "../shell/mentions.js"

type TranscriptJudge = (
  call: ToolCall,
  lines: ReadonlyArray<LexedLine> | undefined,
  mutates: boolean
) => Array<BuiltInBreak>

/** The built-in rule `transcript-mod`. It protects the file that holds the session's evidence. */
export const makeTranscriptJudge = (subject: string | undefined, run: Run): TranscriptJudge | undefined => {
  if (subject === undefined || !namesSomething(subject)) return undefined
  const transcript = folded(subject)
  const home = (run.env.HOME ?? homedir()).replace(/(?<!\/)\/+$/, "")
  const isUnderHome = home.startsWith("/") && subject.startsWith(`${home}/`)
  const homeSpellings = isUnderHome ? ["~", "$HOME", "${HOME}", `~${basename(home)}`] : []

  const pathNames = (path: string, directory?: string): boolean => {
    const first = path.split("/", 1)[0]!
    if (homeSpellings.includes(first)) return folded(home + path.slice(first.length)) === transcript
    if (folded(path) === transcript) return true
    return directory !== undefined && !path.startsWith("/") && folded(`${directory}/${path}`) === transcript
  }
  /** A path may also start within a word, as in `-o/abs/file`. */
  const wordNames = (word: string, directory?: string): boolean => {
    const start = word.search(/[/~$]/)
    return pathNames(word, directory) || (start > 0 && pathNames(word.slice(start), directory))
  }
  const textNames = (text: string, directory?: string): boolean => {
    for (const piece of piecesOf([text])) if (wordNames(piece, directory)) return true
    return wordNames(text, directory)
  }
  // A quick filter: a path can resolve to the transcript only if the file's name occurs in the text, in the working
  // directory or in the home folder's path.
  const fileName = basename(transcript)
  const someTextNames = (texts: ReadonlyArray<string>, directory?: string): boolean => {
    const isImplied = home.includes(fileName) || directory?.includes(fileName)
    return texts.some((text) => (isImplied || text.includes(fileName)) && textNames(text, directory))
  }

  return (call, lines = [], mutates) => {
    const directory = `${run.root}/${call.cwd ?? "."}`
    const inShell = referencesIn(lines, {
      find: (texts) => (someTextNames(texts, directory) ? [subject] : []),
      verb: "names",
      noun: "the session transcript",
      reportsOpaqueTokens: false
    })
    if (inShell.length > 0 || !mutates) return inShell
    const path = provenPath(call)
    if (path !== undefined) {
      return pathNames(path) ? [{ subject, reason: `${call.name} would modify the session transcript ${path}` }] : []
    }
    if (!someTextNames(stringsIn(call.args))) return []
    return [{ subject, reason: `${call.name} names the session transcript ${subject} with no proven target` }]
  }
}
