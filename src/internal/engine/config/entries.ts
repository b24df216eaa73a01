import { fold, type Segments, segmentsOf, withoutLeadingDots } from "../runtime/paths.js"

/** One normalised element of `protectedPaths`. */
export interface Entry {
  readonly text: string
  readonly segments: Segments
}

export const normaliseEntry = (path: string): string => withoutLeadingDots(path.trim()).replace(/(?<!\/)\/+$/, "")

export const makeEntry = (text: string): Entry => ({ text, segments: segmentsOf(text) })

const reaches = (path: Segments, entry: Segments): boolean => {
  if (path.length < entry.length) return path.length > 0 && path.every((segment, i) => segment === entry[i])
  for (let start = path.indexOf(entry[0]!); start >= 0; start = path.indexOf(entry[0]!, start + 1)) {
    if (entry.every((segment, i) => segment === path[start + i])) return true
  }
  return false
}

/** The first entry, in list order, that some path is at, below or above. */
export const firstMatch = (entries: ReadonlyArray<Entry>, paths: ReadonlyArray<string>): string | undefined => {
  let best = entries.length
  for (const path of paths) {
    const written = segmentsOf(path)
    const folded = fold(written)
    for (let i = 0; i < best; i++) {
      const { segments } = entries[i]!
      if (reaches(written, segments) || (folded.length !== written.length && reaches(folded, segments))) best = i
    }
  }
  return entries[best]?.text
}
