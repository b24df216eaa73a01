import { characterCount, foldAscii, trimEndOf } from "./text.js"

export interface SearchQuery {
  /** The terms to look for, with ASCII letters in lower case. */
  readonly terms: ReadonlyArray<string>
  /** True if the terms are exactly the words that were typed. A hit that has more of them then ranks higher. */
  readonly isLiteral: boolean
}

const functionWords = new Set(
  `a an the and or of to in on at by for from with without about into is are was were be been being do does did done
  have has had i you we they it this that these those what which who whom whose when where why how should would could
  can will shall may might must not no my our your their its there than then so if as while still let lets`.split(/\s+/)
)

const wrapping = "\"'“”‘’`()[]{}<>?,!:;"

const bare = (word: string): string => {
  let start = 0
  while (start < word.length && wrapping.includes(word.charAt(start))) start++
  const unwrapped = trimEndOf(`${wrapping}.`, word.slice(start))
  return trimEndOf(`${wrapping}.`, unwrapped.replace(/['\u2019]s$/i, ""))
}

const contentWords = (words: ReadonlyArray<string>): Array<string> => {
  const firstSpellings = new Map<string, string>()
  for (const word of words.flatMap((word) => word.split("·")).map(bare)) {
    const key = word.toLowerCase()
    if (characterCount(word) > 1 && !functionWords.has(key) && !firstSpellings.has(key)) firstSpellings.set(key, word)
  }
  return [...firstSpellings.values()]
}

export const readQuery = (text: string): SearchQuery => {
  const words = text.match(/\S+/g) ?? []
  const kept = contentWords(words)
  const isLiteral = kept.length === 0 || kept.join(" ") === words.join(" ")
  return { terms: (isLiteral ? [...new Set(words)] : kept).map(foldAscii), isLiteral }
}
