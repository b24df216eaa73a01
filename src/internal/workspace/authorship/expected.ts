// What git would make of a file by itself when it merges. Whatever differs from that is someone's edit.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import type { Git } from "../git/run.js"
import { type Blob, changesFrom, isSameBlob, mergeBaseOf, renamesFrom } from "../git/state/objects.js"
import { cleanMerge } from "./cleanMerge.js"

/**
 * The versions that a merge combines. With one side, that side is the result. With several, each has changed the file
 * since `base`.
 */
export interface Expected {
  readonly base: Blob
  readonly sides: ReadonlyArray<Blob>
}

export const exactly = (blob: Blob): Expected => ({ base: blob, sides: [blob] })

export const blobsOf = ({ base, sides }: Expected): Array<Blob> => (sides.length > 1 ? [base, ...sides] : [...sides])

/** A commit to merge, and the commit from which its changes count. Without `base`, git's merge base is taken. */
export interface Incoming {
  readonly commit: string
  readonly base?: string | undefined
}

export interface Merged {
  /** The file in the commit that is merged into. */
  readonly ours: Blob
  readonly expected: Expected
}

/** What merging `incoming` into `ours` makes of each file that they change. */
export const expectedOfMerge = (
  git: Git,
  ours: string | undefined,
  incoming: ReadonlyArray<Incoming>
): Effect.Effect<Map<string, Merged>, Unjudged> =>
  Effect.gen(function* () {
    const merged = new Map<string, Merged>()
    const addSide = (path: string, base: Blob, own: Blob, side: Blob): void => {
      const known = merged.get(path) ?? { ours: own, expected: { base, sides: isSameBlob(own, base) ? [] : [own] } }
      const sides = known.expected.sides.filter((each) => !isSameBlob(each, side)).concat([side])
      merged.set(path, { ...known, expected: { ...known.expected, sides } })
    }
    for (const { commit, base: given } of incoming) {
      const base = given ?? (ours && (yield* mergeBaseOf(git, ours, commit)))
      const [mine, theirs] = [yield* changesFrom(git, base, ours), yield* changesFrom(git, base, commit)]
      for (const [path, { before, after }] of theirs)
        addSide(path, before, (mine.get(path) ?? { after: before }).after, after)

      // If one side has renamed a file that the other has changed, git makes that change under the new name.
      const isGoneFromOne = (path: string): boolean => !mine.get(path)!.after !== !theirs.get(path)!.after
      if (base === undefined || ![...theirs.keys()].some((path) => mine.has(path) && isGoneFromOne(path))) continue
      for (const [renamer, renames, other] of [[commit, theirs, mine] as const, [ours!, mine, theirs] as const]) {
        for (const [old, fresh] of yield* renamesFrom(git, base, renamer)) {
          const changed = other.get(old)?.after
          if (changed === undefined) continue
          addSide(fresh, undefined, mine.get(fresh)?.after, renames.get(fresh)!.after)
          addSide(fresh, undefined, undefined, changed)
        }
      }
    }
    return merged
  })

export const linesIn = (text: string): Set<string> => new Set(text.split(/\r?\n/))

const conflictMarker = /^([<=>|])\1{6,}( |$)/

export const isOneOf = (blob: Blob, { sides }: Expected): boolean => sides.some((side) => isSameBlob(side, blob))

/** Whether git had nothing to merge, and this is its result. That is known without reading any text. */
export const isSoleSide = (blob: Blob, expected: Expected): boolean =>
  expected.sides.length === 1 && isOneOf(blob, expected)

const split = (text: string): Array<string> => text.split(/\r?\n/)

/** How often each line occurs. */
const countLines = (text: string): Map<string, number> => {
  const counts = new Map<string, number>()
  for (const line of split(text)) counts.set(line, (counts.get(line) ?? 0) + 1)
  return counts
}

/** Git may place a repeated line elsewhere than `cleanMerge` does, so only the order of the other lines is compared. */
const isSameMerge = (text: string, merged: ReadonlyArray<string>): boolean => {
  const counts = countLines(merged.join("\n"))
  const unique = (lines: ReadonlyArray<string>): string => lines.filter((line) => counts.get(line) === 1).join("\n")
  const filled = (lines: ReadonlyArray<string>): string => lines.filter(Boolean).toSorted().join("\n")
  return filled(split(text)) === filled(merged) && unique(split(text)) === unique(merged)
}

/**
 * Whether a version could be git's own merge. After a conflict it may be one of the sides, or any text that has no line
 * that the sides lack, and every line that they all have.
 */
export const fits = (blob: Blob, expected: Expected, textOf: (blob: Blob) => string): boolean => {
  if (expected.sides.length < 2) return isOneOf(blob, expected)
  const [baseText, ...sideTexts] = blobsOf(expected).map(textOf) as [string, ...Array<string>]
  const merged = [baseText, ...sideTexts].includes("") ? undefined : cleanMerge(split(baseText), sideTexts.map(split))
  const hasMarkers = split(textOf(blob)).some((line) => conflictMarker.test(line))
  if (merged !== undefined && !hasMarkers) return isSameMerge(textOf(blob), merged)
  if (isOneOf(blob, expected)) return true
  if (textOf(blob) === "") return false
  const [lines, base] = [countLines(textOf(blob)), countLines(baseText)]
  const sides = sideTexts.map(countLines)
  const isAgreed = (line: string): boolean => sides.every((side) => side.has(line))
  const mostOf = (line: string): number => {
    const inSides = sides.reduce((sum, side) => sum + (side.get(line) ?? 0), 0)
    if (hasMarkers) return conflictMarker.test(line) ? Infinity : inSides + (base.get(line) ?? 0)
    // A line that was there once, and that every side has kept, is there once after the merge too.
    return base.get(line) === 1 && isAgreed(line) ? inSides - sides.length + 1 : inSides
  }
  const addsNothing = [...lines].every(
    ([line, count]) => count <= mostOf(line) || (line === "" && sides.some((side) => side.has(line)))
  )
  return addsNothing && [...sides[0]!.keys()].filter(isAgreed).every((line) => lines.has(line))
}

/** A text with the lines of every side, from which an edit of a merged file is judged. */
export const unionOf = (texts: ReadonlyArray<string>): string =>
  texts.reduce((union, text) => {
    const known = countLines(union)
    const missing = [...countLines(text)].flatMap(([line, count]) =>
      Array<string>(Math.max(0, count - (known.get(line) ?? 0))).fill(line)
    )
    return [union, ...missing].join("\n")
  })
