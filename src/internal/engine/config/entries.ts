import { fold, type Segments, segmentsOf, withoutLeadingDots } from "../runtime/paths.js"

/** One normalised element of `protectedPaths`. */
export interface ProtectedEntry {
  readonly text: string
  readonly segments: Segments
}

export const normaliseEntry = (path: string): string => withoutLeadingDots(path.trim()).replace(/(?<!\/)\/+$/, "")

// Longer names are not normalised. No file has one, and normalising a long run of accents takes quadratic time.
const longestName = 1024

/** Names are normalised because on macOS, `é` as one character and as `e` with an accent name the same file. */
const namesIn = (path: string): Segments =>
  segmentsOf(path).map((segment) => (segment.length > longestName ? segment : segment.normalize()))

export const makeEntry = (text: string): ProtectedEntry => ({ text, segments: namesIn(text) })

/** Returns the entries that any of the paths is at, below or above, in the order of the config. */
export type EntryMatcher = (paths: Iterable<string>) => Array<ProtectedEntry>

/**
 * A node in a tree of path segments. With the tree, matching takes no longer for many entries than for a few. The
 * numbers are indexes into the list of entries.
 */
interface Branch {
  readonly children: Map<string, Branch>
  readonly endingHere: Array<number>
  readonly endingBelow: Array<number>
}

const newBranch = (): Branch => ({ children: new Map(), endingHere: [], endingBelow: [] })

export const makeEntryMatcher = (entries: ReadonlyArray<ProtectedEntry>): EntryMatcher => {
  const trunk = newBranch()
  entries.forEach(({ segments }, position) => {
    let branch = trunk
    for (const segment of segments) {
      branch.endingBelow.push(position)
      if (!branch.children.has(segment)) branch.children.set(segment, newBranch())
      branch = branch.children.get(segment)!
    }
    branch.endingHere.push(position)
  })

  const collect = (path: Segments, found: Set<ReadonlyArray<number>>): void => {
    for (let start = 0; start < path.length; start++) {
      let branch: Branch | undefined = trunk
      for (let i = start; branch !== undefined && i < path.length; i++) {
        branch = branch.children.get(path[i]!)
        if (branch !== undefined) found.add(branch.endingHere)
      }
      if (start === 0 && branch !== undefined) found.add(branch.endingBelow)
    }
  }

  return (paths) => {
    const found = new Set<ReadonlyArray<number>>()
    for (const path of paths) {
      const written = namesIn(path)
      const folded = fold(written)
      collect(written, found)
      if (folded.length !== written.length) collect(folded, found)
    }
    if (found.size === 0) return []
    return [...new Set([...found].flat())].sort((a, b) => a - b).map((position) => entries[position]!)
  }
}
