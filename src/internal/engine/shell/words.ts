import { refuseAsTooLarge } from "../runtime/tooLarge.js"

export interface Word {
  /** The word's text, without its quoting. */
  readonly text: string
  /** True if the word's value cannot be known without running the command. */
  readonly opaque: boolean
}

export interface Scanned extends Word {
  readonly end: number
  /** The offset of a quote or substitution that is opened and never closed. */
  readonly unclosedAt?: number | undefined
}

// No system would pass on an argument this long.
const longestWord = 4_000_000

const ensureShort = (length: number): void => {
  if (length > longestWord) refuseAsTooLarge("a word of a command has", longestWord, "characters")
}

const unclosed = (line: string, opener: number, text: string): Scanned => {
  ensureShort(line.length - opener)
  return { text, opaque: true, end: line.length, unclosedAt: opener }
}

/** Returns the index of the next `quote` that no backslash escapes, or -1. */
const closingQuote = (line: string, from: number, quote: string): number => {
  let i = from
  while (i < line.length && line[i] !== quote) i += line[i] === "\\" ? 2 : 1
  ensureShort(i - from)
  return i < line.length ? i : -1
}

const singleQuoted = (line: string, at: number): Scanned => {
  const close = line.indexOf("'", at + 1)
  if (close < 0) return unclosed(line, at, line.slice(at + 1))
  return { text: line.slice(at + 1, close), opaque: false, end: close + 1 }
}

const doubleQuoted = (line: string, at: number): Scanned => {
  const close = closingQuote(line, at + 1, '"')
  const content = line.slice(at + 1, close < 0 ? line.length : close)
  const text = content.replace(/\\(?:([$`"\\])|\n)/g, "$1")
  const backticks = content.match(/\\.|`/gs)?.filter((token) => token === "`").length ?? 0
  if (close < 0 || backticks % 2 === 1) return unclosed(line, at, text)
  return { text, opaque: /[$`]/.test(text), end: close + 1 }
}

const ansiEscapes: Readonly<Record<string, string>> = { n: "\n", t: "\t", "'": "'", "\\": "\\" }

const ansiQuoted = (line: string, at: number): Scanned => {
  const close = closingQuote(line, at + 2, "'")
  let opaque = false
  const text = line.slice(at + 2, close < 0 ? line.length : close).replace(/\\(.)/gs, (escape, letter: string) => {
    opaque ||= ansiEscapes[letter] === undefined
    return ansiEscapes[letter] ?? escape
  })
  return close < 0 ? unclosed(line, at, text) : { text, opaque, end: close + 1 }
}

const sourceThrough = (line: string, at: number, close: number): Scanned =>
  close < 0 ? unclosed(line, at, line.slice(at)) : { text: line.slice(at, close + 1), opaque: true, end: close + 1 }

const balancingParenthesis = (line: string, open: number): number => {
  let depth = 0
  for (let i = open; i < line.length; i++) {
    const char = line[i]
    if (char === "\\") i++
    else if (char === "'" || char === '"') {
      i = char === "'" ? line.indexOf(char, i + 1) : closingQuote(line, i + 1, char)
      if (i < 0) break
    } else if (char === "(") depth++
    else if (char === ")" && --depth === 0) return i
  }
  return -1
}

/** Scans `$(…)`, `<(…)` or `>(…)`. */
export const scanSubstitution = (line: string, at: number): Scanned =>
  sourceThrough(line, at, balancingParenthesis(line, at + 1))

const bareRun = /\$|[^ \t\n;&|<>\\'"`$]+/y

const scanPart = (line: string, at: number): Scanned | undefined => {
  const char = line[at]
  const next = line[at + 1]
  if (char === "\\") return { text: next === "\n" ? "" : (next ?? char), opaque: false, end: at + 2 }
  if (char === "'") return singleQuoted(line, at)
  if (char === '"') return doubleQuoted(line, at)
  if (char === "`") return sourceThrough(line, at, line.indexOf("`", at + 1))
  if (char === "$" && next === "'") return ansiQuoted(line, at)
  if (char === "$" && next === "(") return scanSubstitution(line, at)
  bareRun.lastIndex = at
  const text = bareRun.exec(line)?.[0]
  return text === undefined ? undefined : { text, opaque: /[$*?]/.test(text), end: at + text.length }
}

/** Scans one word by joining its adjacent parts. The word is empty if none starts at `at`. */
export const scanWord = (line: string, at: number): Scanned => {
  let word: Scanned = { text: "", opaque: false, end: at }
  for (let part = scanPart(line, at); part !== undefined; part = scanPart(line, part.end)) {
    ensureShort(part.end - at)
    word = {
      text: word.text + part.text,
      opaque: word.opaque || part.opaque,
      end: part.end,
      unclosedAt: part.unclosedAt
    }
  }
  return word
}
