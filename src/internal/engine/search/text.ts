export const foldAscii = (text: string): string => text.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase())

/** Returns the index that follows the code point at `index`. */
export const nextCharacter = (text: string, index: number): number =>
  index + ((text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1)

export const characterCount = (text: string): number => {
  let count = 0
  for (let index = 0; index < text.length; index = nextCharacter(text, index)) count++
  return count
}

/** This uses a loop because a regex that is anchored only at its end takes quadratic time on a long run. */
export const trimEndOf = (characters: string, text: string): string => {
  let end = text.length
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--
  return text.slice(0, end)
}

// In UTF-8 order, a character that UTF-16 writes as a surrogate pair comes after all other characters.
const utf8Rank = (unit: number): number => (unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit)

export const inUtf8Order = (left: string, right: string): number => {
  const shared = Math.min(left.length, right.length)
  for (let i = 0; i < shared; i++) {
    if (left.charCodeAt(i) !== right.charCodeAt(i)) return utf8Rank(left.charCodeAt(i)) - utf8Rank(right.charCodeAt(i))
  }
  return left.length - right.length
}
