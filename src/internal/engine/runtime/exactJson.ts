// Reads and writes JSON as pdks does. Keys stay in their written order, because that order decides which offender is
// reported first. Integers of up to 64 bits stay exact, as bigints. A number out of range, a lone surrogate or deep
// nesting makes the text invalid.
import { inWrittenOrder, isObject, isString } from "../../core/values.js"
import { spend } from "./deadline.js"
import { endOfJsonString } from "./jsonOffsets.js"
import { refuseAsTooLarge } from "./tooLarge.js"

const deepestNesting = 127
const mostValues = 4_000_000

// This prefix protects keys and integers that `JSON.parse` would alter. It is random so that no input contains it.
const mark = `${Math.random()}${Math.random()}:`.replaceAll(".", "")

/** Returns a number if that is exact, or if pdks would round the integer too. Otherwise the bigint is kept. */
export const exactInteger = (integer: bigint): number | bigint =>
  Number.isSafeInteger(Number(integer)) || integer < -(2n ** 63n) || integer >= 2n ** 64n ? Number(integer) : integer

const refuse = (cause: string): never => {
  throw new SyntaxError(cause)
}

const keyEnding = /\s*:/y

const isIntegerKey = (text: string, start: number, end: number): boolean => {
  keyEnding.lastIndex = end
  return end - start < 64 && /^"(?:\d|\\u003\d)+"$/.test(text.slice(start, end)) && keyEnding.test(text)
}

/** Checks the text, and marks the keys and integers that `JSON.parse` would alter. */
const withMarks = (text: string): string => {
  let [depth, values, copiedTo, marked] = [0, 0, 0, ""]
  const token = /["[\]{},]|-?\d[\d.eE+-]*/g
  for (let match = token.exec(text); match !== null; match = token.exec(text)) {
    const { 0: found, index: start } = match
    let replacement: string | undefined
    if (found === "]" || found === "}") depth--
    else if (found === "," || found === "[" || found === "{") {
      if (found !== "," && ++depth > deepestNesting) refuse(`it is nested deeper than ${deepestNesting} levels`)
      values++
    } else if (found === '"') {
      token.lastIndex = endOfJsonString(text, start)
      const written = text.slice(start, token.lastIndex)
      if (/\\ud[89a-f]/i.test(written) && !(JSON.parse(written) as string).isWellFormed()) {
        refuse("a string holds a lone surrogate")
      }
      if (isIntegerKey(text, start, token.lastIndex)) replacement = `"${mark}${written.slice(1)}`
    } else if (Math.abs(Number(found)) === Infinity) refuse("a number is out of range")
    else if (/^-?[1-9]\d{15,19}$/.test(found)) replacement = `"${mark}${found}"`
    if (replacement !== undefined) {
      marked += text.slice(copiedTo, start) + replacement
      copiedTo = token.lastIndex
      // Undoing a mark takes several times the memory of a plain value.
      values += 4
    }
    if (values > mostValues) refuseAsTooLarge("a JSON text has", mostValues, "values")
  }
  return marked + text.slice(copiedTo)
}

const unmark = (_: string, value: unknown): unknown => {
  if (isString(value) && value.startsWith(mark)) return exactInteger(BigInt(value.slice(mark.length)))
  if (!isObject(value) || !Object.keys(value).some((key) => key.startsWith(mark))) return value
  return inWrittenOrder(Object.entries(value).map(([key, field]) => [key.replace(mark, ""), field]))
}

/** Returns a `SyntaxError` for an invalid text, instead of throwing it. */
export const parseExactJson = (text: string): unknown => {
  spend(200 * text.length + 5000)
  try {
    const marked = withMarks(text)
    if (marked.length === text.length) return JSON.parse(text)
    // The original is parsed first, because the marks could hide a syntax error or shift its reported position.
    JSON.parse(text)
    return JSON.parse(marked, unmark)
  } catch (error) {
    if (error instanceof SyntaxError) return error
    throw error
  }
}

const markedInteger = new RegExp(`"${mark}(-?\\d+)"`, "g")

/** Prints compact JSON, with bigints as numbers. `arrange` can replace each part before it is printed. */
export const printExactJson = (value: unknown, arrange = (part: unknown): unknown => part): string | undefined => {
  const text: string | undefined = JSON.stringify(value, (_, part: unknown) =>
    typeof part === "bigint" ? mark + part : arrange(part)
  )
  spend(200 * (text?.length ?? 0))
  return text?.replace(markedInteger, "$1")
}
