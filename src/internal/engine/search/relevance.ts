import type { Document, IndexedSection } from "./document.js"

const k1 = 1.2
const b = 0.75
const titleWeight = 2
const smallestIdf = 1e-6
const proximityFloor = 0.3

/** Counts occurrences that do not overlap, so `aa` occurs twice in `aaaa`. */
const occurrences = (text: string, term: string): number => {
  let count = 0
  for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length)) count++
  return count
}

const proximityBonus = (text: string, terms: ReadonlyArray<string>): number => {
  const present = terms.filter((term) => text.includes(term))
  if (present.length < 2) return 0
  let distance = Infinity
  let last = { term: -1, position: -Infinity }
  text.split(/\s+/).forEach((word, position) =>
    present.forEach((spelling, term) => {
      if (!word.includes(spelling)) return
      if (term !== last.term) distance = Math.min(distance, position - last.position)
      last = { term, position }
    })
  )
  return Math.log(proximityFloor + Math.exp(-distance)) - Math.log(proximityFloor)
}

interface MatchingChunk {
  readonly section: IndexedSection
  readonly length: number
  /** The weighted count of each term, in the order of the query's terms. */
  readonly frequencies: ReadonlyArray<number>
  readonly bonus: number
}

const scan = (documents: ReadonlyArray<Document>, terms: ReadonlyArray<string>) => {
  const plus = (counts: ReadonlyArray<number>, text: string, weight: number): Array<number> =>
    terms.map((term, i) => (counts[i] ?? 0) + weight * occurrences(text, term))
  const matching: Array<MatchingChunk> = []
  let chunkCount = 0
  let totalLength = 0
  for (const document of documents) {
    const inDocumentTitle = plus([], document.heading.folded, titleWeight)
    for (const section of document.sections) {
      const inTitles = plus(inDocumentTitle, section.heading.folded, titleWeight)
      for (const { folded, trigrams } of section.chunks) {
        const length = trigrams + section.heading.trigrams + document.heading.trigrams
        chunkCount++
        totalLength += length
        const frequencies = plus(inTitles, folded, 1)
        if (frequencies.some((frequency) => frequency > 0)) {
          matching.push({ section, length, frequencies, bonus: proximityBonus(folded, terms) })
        }
      }
    }
  }
  // When no text is long enough for a trigram, every length is 0 and any average will do.
  return { matching, chunkCount, averageLength: totalLength / chunkCount || 1 }
}

/** Scores each section by the best BM25 score among its chunks. A section that contains no term is left out. */
export const scoreSections = (
  documents: ReadonlyArray<Document>,
  terms: ReadonlyArray<string>
): ReadonlyMap<IndexedSection, number> => {
  const { matching, chunkCount, averageLength } = scan(documents, terms)
  const idfs = terms.map((_, i) => {
    const holding = matching.filter(({ frequencies }) => frequencies[i] !== 0).length
    const idf = Math.log((chunkCount - holding + 0.5) / (holding + 0.5))
    return idf > 0 ? idf : smallestIdf
  })
  const scores = new Map<IndexedSection, number>()
  for (const { section, length, frequencies, bonus } of matching) {
    const saturation = k1 * (1 - b + (b * length) / averageLength)
    const bm25 = frequencies.reduce((sum, tf, i) => sum + ((idfs[i] ?? 0) * tf * (k1 + 1)) / (tf + saturation), 0)
    scores.set(section, Math.max(scores.get(section) ?? 0, bm25 + bonus))
  }
  return scores
}
