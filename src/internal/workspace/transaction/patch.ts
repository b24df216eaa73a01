// Writes an edit as a part of a unified diff, with no context lines.
import { isPauseDue, pause } from "./disk.js"
import type { Edit } from "./edit.js"

type Pair = readonly [old: number, fresh: number]

/** Past this many moved lines, the rest counts as rewritten, which shows the judge more and never less. */
const maxDistance = 2000

/** The places of a longest common subsequence, by Myers's algorithm. */
const commonPlaces = async (a: ReadonlyArray<string>, b: ReadonlyArray<string>): Promise<Array<Pair>> => {
  // `rounds[d][i]` is how far along `a` one gets with d edits, on the diagonal 2i - d.
  const rounds: Array<Int32Array> = []
  const comesFromAbove = (d: number, i: number): boolean =>
    i === 0 || (i < d && rounds[d - 1]![i - 1]! < rounds[d - 1]![i]!)
  const startOf = (d: number, i: number): number =>
    d === 0 ? 0 : comesFromAbove(d, i) ? rounds[d - 1]![i]! : rounds[d - 1]![i - 1]! + 1
  const traceBack = (last: number, place: number): Array<Pair> => {
    const pairs: Array<Pair> = []
    for (let d = last, i = place; d >= 0; d--) {
      for (let x = rounds[d]![i]! - 1; x >= startOf(d, i); x--) pairs.push([x, x - (2 * i - d)])
      if (d > 0 && !comesFromAbove(d, i)) i--
    }
    return pairs.reverse()
  }
  for (let d = 0; d <= maxDistance; d++) {
    if (isPauseDue()) await pause()
    const round = (rounds[d] = new Int32Array(d + 1))
    for (let i = 0; i <= d; i++) {
      const diagonal = 2 * i - d
      let x = startOf(d, i)
      while (x < a.length && a[x] === b[x - diagonal]) x++
      round[i] = x
      if (x >= a.length && x - diagonal >= b.length) return traceBack(d, i)
    }
  }
  return []
}

export const keptLines = async (old: ReadonlyArray<string>, fresh: ReadonlyArray<string>): Promise<Array<Pair>> => {
  // A line that only one side has cannot be kept, and leaving those out makes most comparisons trivial.
  const shared = (lines: ReadonlyArray<string>, others: ReadonlySet<string>): Array<number> =>
    lines.flatMap((line, index) => (others.has(line) ? index : []))
  const [a, b] = [shared(old, new Set(fresh)), shared(fresh, new Set(old))]
  const pairs = await commonPlaces(
    a.map((index) => old[index]!),
    b.map((index) => fresh[index]!)
  )
  return pairs.map(([x, y]) => [a[x]!, b[y]!])
}

export const linesWithEnds = (text = ""): Array<string> => text.match(/[^\n]*\n|[^\n]+/g) ?? []

const signed = (sign: string, lines: ReadonlyArray<string>): string =>
  lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("")

const span = (start: number, end: number): string => `${end > start ? start + 1 : start},${end - start}`

const gitQuoted = (path: string): string =>
  `"${path.replace(/[^ !#-[\]-\uffff]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`

/** The part of a diff that names the file and shows none of its text. */
export const patchHeader = ({ kind, path }: Edit): string => {
  const [a, b] = [gitQuoted(`a/${path}`), gitQuoted(`b/${path}`)]
  return `diff --git ${a} ${b}\n--- ${kind === "create" ? "/dev/null" : a}\n+++ ${kind === "delete" ? "/dev/null" : b}\n`
}

export const patchHunks = async ({ pre, post, movedText }: Edit): Promise<string> => {
  const [old, fresh] = [linesWithEnds(pre), linesWithEnds(post)]
  // Every line of a moved file is new to a rule that did not cover its old place.
  const kept = movedText === undefined ? await keptLines(old, fresh) : []
  let hunks = ""
  let [x, y] = [0, 0]
  for (const [nextX, nextY] of [...kept, [old.length, fresh.length] as const]) {
    if (nextX > x || nextY > y) {
      hunks += `@@ -${span(x, nextX)} +${span(y, nextY)} @@\n`
      hunks += signed("-", old.slice(x, nextX)) + signed("+", fresh.slice(y, nextY))
    }
    x = nextX + 1
    y = nextY + 1
  }
  return hunks
}
