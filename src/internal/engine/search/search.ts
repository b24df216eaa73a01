import type { MemoryConfig } from "../config/memoryConfig.js"
import type { Corpus } from "./corpus.js"
import type { Document, IndexedSection } from "./document.js"
import type { Trust } from "./frontMatter.js"
import { scoreSections } from "./relevance.js"
import type { SearchQuery } from "./terms.js"
import { inUtf8Order } from "./text.js"

type MatchPath = "and" | "or" | "like"

export type Hit = {
  readonly id: string
  readonly conceptId: string
  readonly docTitle: string
  readonly sectionTitle: string
  readonly status: string
  readonly trust: Trust
  readonly stale: boolean
  readonly matchPath: MatchPath
  readonly supersededBy: ReadonlyArray<string>
}

interface Candidate {
  readonly document: Document
  readonly section: IndexedSection
  readonly isRetired: boolean
  readonly matchedTerms: number
  readonly matchPath: MatchPath
  readonly score: number
}

const typeWeight = ({ type }: Document, { typeMap, weights }: MemoryConfig): number =>
  type === undefined ? 0 : (weights.get(typeMap.get(type) ?? type) ?? 0)

const findCandidates = ({ documents, settings, successors }: Corpus, terms: SearchQuery["terms"]): Array<Candidate> => {
  const relevance = scoreSections(documents, terms)
  const candidates: Array<Candidate> = []
  for (const document of documents) {
    const isRetired = document.status === "deprecated" || successors.has(document)
    const weight = typeWeight(document, settings.config)
    const notInTitle = terms.filter((term) => !document.heading.folded.includes(term))
    for (const section of document.sections) {
      const { heading, foldedBody, foldedId } = section
      const notInText = notInTitle.filter((term) => !heading.folded.includes(term) && !foldedBody.includes(term))
      const missing = notInText.filter((term) => !foldedId.startsWith(term)).length
      if (missing === terms.length) continue
      candidates.push({
        document,
        section,
        isRetired,
        matchedTerms: terms.length - missing,
        matchPath: missing > 0 ? "or" : notInText.length > 0 ? "like" : "and",
        score: (relevance.get(section) ?? 0) + weight
      })
    }
  }
  return candidates
}

const bestFirst =
  ({ isLiteral }: SearchQuery) =>
  (left: Candidate, right: Candidate): number =>
    Number(left.isRetired) - Number(right.isRetired) ||
    (isLiteral ? right.matchedTerms - left.matchedTerms : 0) ||
    right.score - left.score ||
    inUtf8Order(left.section.id, right.section.id)

export const rankHits = (corpus: Corpus, query: SearchQuery, limit: number, now: number): Array<Hit> =>
  findCandidates(corpus, query.terms)
    .sort(bestFirst(query))
    .slice(0, limit)
    .map(({ document, section, matchPath }) => ({
      id: section.id,
      conceptId: document.id,
      docTitle: document.title,
      sectionTitle: section.title,
      status: document.status,
      trust: document.trust,
      stale: document.staleAt <= now,
      matchPath,
      supersededBy: corpus.successors.get(document) ?? []
    }))
