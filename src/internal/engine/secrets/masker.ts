// Finds secret values in a text, in the spellings that programs print, and puts a mask in their place.
import { mapStrings } from "../../core/json.js"
import { findShapes, longestLead, type Span } from "./shapes.js"

export const redacted = "[redacted]"

/**
 * `push` returns the text that is safe to pass on now. Text that could start a secret is held back until more arrives,
 * or until `end`.
 */
export interface MaskingStream<Chunk> {
  readonly push: (chunk: Chunk) => Chunk
  readonly end: () => Chunk
}

export interface Masker {
  readonly mask: (text: string) => string
  /** Masks the strings and keys of arrays and plain objects. A part with no secret is given back itself. */
  readonly maskJson: <A>(value: A) => A
  readonly textStream: () => MaskingStream<string>
  readonly byteStream: () => MaskingStream<Uint8Array>
  /** Each value that the text holds, with its first place. */
  readonly valuesIn: (text: string) => ReadonlyMap<string, number>
}

export const shortestValue = 4

const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`

const spellingsOf = (value: string): Array<string> => {
  const json = JSON.stringify(value).slice(1, -1)
  const asEscapes = (pattern: RegExp): string =>
    json.replace(pattern, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)
  const component = encodeURIComponent(value.toWellFormed())
  const strict = component.replace(/[!'()*]/g, percent)
  const inJson = [
    json,
    JSON.stringify(json).slice(1, -1),
    json.replaceAll("/", "\\/"),
    asEscapes(/[^ -~]/g),
    asEscapes(/[<>&]/g)
  ]
  const inUrls = [
    component,
    strict,
    strict.replaceAll("%2F", "/"),
    strict.replaceAll("%20", "+"),
    encodeURI(value.toWellFormed())
  ]
  const inForm = new URLSearchParams([["", value]]).toString().slice(1)
  const inShell = [value.replace(/["$`\\]/g, "\\$&"), value.replaceAll("'", "'\\''")]
  const spellings = [...new Set([value, inJson, inUrls, inForm, inShell].flat())]
  // Bytes are read as Latin-1, which gives each its own character.
  const inUtf8 = spellings.map((spelling) => Buffer.from(spelling).toString("latin1"))
  // Without its last NUL, a value in UTF-16 is found in either byte order.
  const wide = Buffer.from(value, "utf16le")
  const inUtf16 = [wide.toString("latin1"), wide.toString()].map((spelling) => spelling.replace(/\0$/, ""))
  return [...spellings, ...inUtf8, ...inUtf16]
}

const latin1 = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1")

const groupedByStart = (texts: ReadonlyArray<string>, length: number): Map<string, Array<string>> => {
  const groups = new Map(texts.map((text): [string, Array<string>] => [text.slice(0, length), []]))
  for (const text of texts) groups.get(text.slice(0, length))!.push(text)
  return groups
}

export const makeMasker = (values: Iterable<string>, knowsShapes: boolean): Masker => {
  const valueOf = new Map<string, string>()
  for (const value of values) for (const spelling of spellingsOf(value)) valueOf.set(spelling, value)
  const longestFirst = [...valueOf.keys()].sort((a, b) => b.length - a.length)
  const [byFirst, byStart] = [groupedByStart(longestFirst, 1), groupedByStart(longestFirst, shortestValue)]
  // The regex only finds candidates, by the first characters of each value. With very many values it uses just one
  // character, to stay fast.
  const startLength = longestFirst.length > 1000 ? 1 : 8
  const starts = new Set(longestFirst.map((each) => each.slice(0, startLength).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")))
  const anyStart = new RegExp([...starts].join("|") || "(?!)", "g")

  const findValues = (text: string): Array<Span> => {
    const spans: Array<Span> = []
    anyStart.lastIndex = 0
    for (let match = starts.size > 0 ? anyStart.exec(text) : null; match !== null; match = anyStart.exec(text)) {
      const { index } = match
      const found = byStart.get(text.slice(index, index + shortestValue))?.find((each) => text.startsWith(each, index))
      if (found !== undefined) spans.push([index, index + found.length])
      anyStart.lastIndex = index + 1
    }
    return spans
  }

  /** Returns the offset at which an unfinished secret may start, or the text's length if there is none. */
  const unfinishedAt = (text: string, from: number): number => {
    for (let at = Math.max(from, text.length - (longestFirst[0]?.length ?? 0)); at < text.length; at++) {
      const isStartOf = (each: string): boolean => each.length > text.length - at && each.startsWith(text.slice(at))
      if (byFirst.get(text[at]!)?.some(isStartOf)) return at
    }
    return text.length
  }

  const makeStep = (): ((chunk: string, isLast: boolean) => string) => {
    // In `text`, all before `passed` has been given out, and all secrets that start before `searched` are known.
    let [text, passed, searched] = ["", 0, 0]
    return (chunk, isLast) => {
      text += chunk
      const { spans, openAt } = knowsShapes ? findShapes(text) : { spans: [], openAt: text.length }
      const limit = isLast ? text.length : Math.min(openAt, unfinishedAt(text, searched))
      let masked = ""
      for (const [start, end] of spans.concat(findValues(text)).sort((a, b) => a[0] - b[0])) {
        if (start < searched || start >= limit) continue
        if (start >= passed) masked += text.slice(passed, start) + redacted
        passed = Math.max(passed, end)
      }
      masked += text.slice(passed, Math.max(passed, limit))
      const dropped = Math.max(0, limit - longestLead)
      text = text.slice(dropped)
      passed = Math.max(passed, limit) - dropped
      searched = Math.max(searched, limit) - dropped
      return masked
    }
  }

  // The last long text is cached, because a write has it twice and the next check has it again among the earlier calls.
  let lastLong = { text: "", masked: "" }
  const mask = (text: string): string => {
    if (text === lastLong.text) return lastLong.masked
    const masked = text.length < shortestValue ? text : makeStep()(text, true)
    if (text.length > 256 && text.length < 1_000_000) lastLong = { text, masked }
    return masked
  }

  return {
    mask,
    maskJson: (value) => mapStrings(value, mask),
    textStream: () => {
      const step = makeStep()
      return { push: (chunk) => step(chunk, false), end: () => step("", true) }
    },
    byteStream: () => {
      const step = makeStep()
      return {
        push: (chunk) => Buffer.from(step(latin1(chunk), false), "latin1"),
        end: () => Buffer.from(step("", true), "latin1")
      }
    },
    valuesIn: (text) =>
      new Map(
        findValues(text)
          .reverse()
          .map(([start, end]) => [valueOf.get(text.slice(start, end))!, start])
      )
  }
}
