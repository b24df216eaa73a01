import { ensure } from "../../core/fault.js"

const mostSpellings = 100

/** Matches alternatives such as `{ts,tsx}`. They have no wildcard or slash, so they need not be expanded into globs. */
export const wordGroup: string = String.raw`\{\.?\w[\w.-]*(?:,\.?\w[\w.-]*)+\}`

const piece = String.raw`${wordGroup}|\\.|\[[^\]]*\]|[^{}\\[]`

// Word groups, escapes and classes are matched first, so that their braces and commas are skipped.
const innermostGroup = new RegExp(String.raw`${wordGroup}|\\.|\[[^\]]*\]|\{((?:${piece})*)\}`, "gs")

const alternativesIn = (group: string): Array<string> => {
  const alternatives = [""]
  for (const [text] of group.matchAll(new RegExp(piece, "gs"))) {
    if (text === ",") alternatives.push("")
    else alternatives[alternatives.length - 1] += text
  }
  return alternatives
}

/** Expands every brace group except the word groups, so `{src,lib/*}/a.{js,ts}` gives two globs. */
export const expandBraces = (glob: string): ReadonlyArray<string> => {
  const group = [...glob.matchAll(innermostGroup)].find(([, inside]) => inside !== undefined)
  if (group === undefined) return [glob]
  const alternatives = alternativesIn(group[1]!)
  ensure(alternatives.length > 1, String.raw`braces hold alternatives, as in {a,b}; write \{ and \} for the characters`)
  const [before, after] = [glob.slice(0, group.index), glob.slice(group.index + group[0].length)]
  const spellings = [...new Set(alternatives.flatMap((alternative) => expandBraces(before + alternative + after)))]
  ensure(spellings.length <= mostSpellings, `its braces give more than ${mostSpellings} alternatives`)
  return spellings
}
