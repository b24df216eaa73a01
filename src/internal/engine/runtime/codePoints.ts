// pdks reads patterns in the lax syntax of ECMAScript's Annex B, and matches whole code points. JavaScript matches
// whole code points only under the `u` flag, which demands strict syntax. This file rewrites a lax pattern as a strict
// one.

const laxEscape = String.raw`\\(?:u\{[\da-fA-F]+\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|\d+|[^])`
const tokens = new RegExp(String.raw`${laxEscape}|\[(?:\\[^]|[^\]\\])*\]|\(\?[=!]|\{\d+,?\d*\}|[(){}\]]`, "gu")
const classAtom = String.raw`\\[0-3][0-7]{0,2}|\\[4-7][0-7]?|\\[89]|\\c\w|${laxEscape}|[^]`
const classMembers = new RegExp(`(${classAtom})(?:-(${classAtom}))?`, "gu")

const codePointEscape = (codePoint: number): string => `\\u{${codePoint.toString(16)}}`

const strictEscape = (written: string): string => {
  const body = written.slice(1)
  if (/^(?:[dDsSwWbfnrtv]|[ux].+|c[a-zA-Z])$/.test(body)) return written
  if (body === "c") return "\\\\c"
  const octal = /^(?:[0-3][0-7]{0,2}|[4-7][0-7]?)/.exec(body)?.[0]
  if (octal !== undefined) return codePointEscape(parseInt(octal, 8)) + body.slice(octal.length)
  return [...body].map((char) => codePointEscape(char.codePointAt(0)!)).join("")
}

const strictMember = (atom: string): string => {
  if (/^\\c\w$/.test(atom)) return codePointEscape(atom.charCodeAt(2) % 32)
  return atom === "-" ? "\\-" : atom.startsWith("\\") ? strictEscape(atom) : atom
}

const strictClass = (written: string): string => {
  const opening = written.startsWith("[^") ? "[^" : "["
  const members = written.slice(opening.length, -1).replace(classMembers, (_, from: string, to: string | undefined) => {
    if (to === undefined) return strictMember(from)
    const isRange = ![from, to].some((atom) => /^\\[dsw]$/i.test(atom))
    return strictMember(from) + (isRange ? "-" : "\\-") + strictMember(to)
  })
  return `${opening}${members}]`
}

/** Whether a pattern could match half of a character that takes two UTF-16 units. */
export const needsCodePoints = (source: string): boolean =>
  /[.\ud800-\uffff]|\[\^|\\[SWDBu]/.test(source.replace(/\\[^SWDBu\ud800-\uffff]/g, ""))

export const forUnicodeFlag = (source: string): string => {
  const openings = [...source.matchAll(tokens)].flatMap(({ 0: token, index }) =>
    token === "(" ? source.slice(index, index + 4) : []
  )
  const named = openings.filter((opening) => /^\(\?<[^=!]/.test(opening)).length
  const groups = named + openings.filter((opening) => opening[1] !== "?").length
  const closings: Array<string> = []
  return source.replace(tokens, (token) => {
    if (token.startsWith("\\")) {
      const isBackreference = token === "\\k" ? named > 0 : /^\\[1-9]/.test(token) && Number(token.slice(1)) <= groups
      return isBackreference || token === "\\B" ? token : strictEscape(token)
    }
    if (token.startsWith("[")) return strictClass(token)
    if (token === ")") return closings.pop() ?? token
    if (!token.startsWith("(")) return token.length === 1 ? `\\${token}` : token
    // Only the lax syntax lets a quantifier follow a lookahead, so each lookahead is wrapped in a group.
    closings.push(token === "(" ? ")" : "))")
    return token === "(" ? token : `(?:${token}`
  })
}
