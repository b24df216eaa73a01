// Works out which lines of an edited text were already in the old text.

/** Returns the indexes of a longest increasing subsequence of the values. Negative values are skipped. */
const longestRise = (values: ReadonlyArray<number>): Array<number> => {
  const ends: Array<number> = []
  const previous: Array<number | undefined> = []
  values.forEach((value, position) => {
    if (value < 0) return
    let [low, high] = [0, ends.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if (values[ends[middle]!]! < value) low = middle + 1
      else high = middle
    }
    previous[position] = ends[low - 1]
    ends[low] = position
  })
  const rise: Array<number> = []
  for (let position = ends.at(-1); position !== undefined; position = previous[position]) rise.push(position)
  return rise.reverse()
}

/** Maps each line in the range to its index, or to -1 if the line occurs there more than once. */
const uniqueLines = (lines: ReadonlyArray<string>, from: number, to: number): Map<string, number> => {
  const positions = new Map<string, number>()
  for (let i = from; i < to; i++) positions.set(lines[i]!, positions.has(lines[i]!) ? -1 : i)
  return positions
}

// Each level of splitting reads every line at most once, so limiting the depth limits the work.
const deepestSplit = 16

/**
 * Maps the old index of each unchanged line to its new index, as a patience diff does. Equal lines at the start and end
 * are paired first. Then the lines that occur once in each text split the rest into smaller ranges.
 */
export const keptLines = (before: ReadonlyArray<string>, after: ReadonlyArray<string>): Map<number, number> => {
  const kept = new Map<number, number>()
  const align = (oldFrom: number, oldTo: number, newFrom: number, newTo: number, depth: number): void => {
    while (oldFrom < oldTo && newFrom < newTo && before[oldFrom] === after[newFrom]) kept.set(oldFrom++, newFrom++)
    while (oldFrom < oldTo && newFrom < newTo && before[oldTo - 1] === after[newTo - 1]) kept.set(--oldTo, --newTo)
    if (oldFrom === oldTo || newFrom === newTo || depth === deepestSplit) return
    const [inOld, inNew] = [uniqueLines(before, oldFrom, oldTo), uniqueLines(after, newFrom, newTo)]
    const partners = before.slice(oldFrom, oldTo).map((line) => (inOld.get(line)! < 0 ? -1 : (inNew.get(line) ?? -1)))
    const anchors = longestRise(partners)
    if (anchors.length === 0) return
    const first = oldFrom
    for (const position of anchors) {
      align(oldFrom, first + position, newFrom, partners[position]!, depth + 1)
      oldFrom = first + position
      newFrom = partners[position]!
      kept.set(oldFrom++, newFrom++)
    }
    align(oldFrom, oldTo, newFrom, newTo, depth + 1)
  }
  align(0, before.length, 0, after.length, 0)
  return kept
}
