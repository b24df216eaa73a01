// Merges two edits of a text that do not touch each other, as git does without a conflict.
import { diffArrays } from "diff"

/** Past this many changed lines, no merge is tried. */
const maxEditLength = 5000

/** The lines that take the place of those from `start` up to `end` in the base. */
interface Hunk {
  readonly start: number
  readonly end: number
  readonly lines: ReadonlyArray<string>
}

const hunksOf = (base: Array<string>, side: Array<string>): Array<Hunk> | undefined => {
  const parts = diffArrays(base, side, { maxEditLength })
  const hunks: Array<Hunk> = []
  let index = 0
  for (const { added, removed, count, value } of parts ?? []) {
    const end = added ? index : index + count
    if (added || removed) {
      const { start, lines } = hunks.at(-1)?.end === index ? hunks.pop()! : { start: index, lines: [] }
      hunks.push({ start, end, lines: added ? [...lines, ...value] : lines })
    }
    index = end
  }
  return parts && hunks
}

/** Gives `undefined` if the edits overlap or meet, which git reports as a conflict. */
export const cleanMerge = (base: Array<string>, sides: ReadonlyArray<Array<string>>): Array<string> | undefined => {
  const bySide = sides.map((side) => hunksOf(base, side))
  if (bySide.includes(undefined)) return undefined
  const hunks = (bySide.flat() as Array<Hunk>).sort((a, b) => a.start - b.start)
  if (hunks.some(({ start }, index) => index > 0 && start <= hunks[index - 1]!.end)) return undefined
  const merged = hunks.flatMap(({ start, lines }, index) => [
    ...base.slice(hunks[index - 1]?.end ?? 0, start),
    ...lines
  ])
  return [...merged, ...base.slice(hunks.at(-1)?.end ?? 0)]
}
