// The embedded engine's memory search.
import { attempt, Fault } from "../../core/fault.js"
import { type NoAnswer, searchFailed } from "../../core/outcome.js"
import type { Search } from "../../core/request.js"
import { appendLog } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { type Corpus, loadCorpus } from "./corpus.js"
import { type Hit, rankHits } from "./search.js"
import { readQuery } from "./terms.js"

const rootsKept = 4
const defaultLimit = 20

const logLine = (hits: ReadonlyArray<Hit>, query: string, now: number): string => {
  const results = hits.map(({ id, matchPath }) => ({ id, matchPath }))
  return `${JSON.stringify({ at: new Date(now).toISOString(), command: "search", query, results })}\n`
}

/** Makes a search function. It caches the parsed documents of the roots that it searched most recently. */
export const makeSearch = (): ((request: Search, run: Run) => ReadonlyArray<Hit> | NoAnswer) => {
  const leastRecentFirst = new Map<string, Corpus>()

  const currentCorpus = (run: Run): Corpus => {
    const corpus = loadCorpus(run, leastRecentFirst.get(run.root))
    leastRecentFirst.delete(run.root)
    leastRecentFirst.set(run.root, corpus)
    for (const root of [...leastRecentFirst.keys()].slice(0, -rootsKept)) leastRecentFirst.delete(root)
    return corpus
  }

  return ({ query, limit = defaultLimit }, run) => {
    const hits = attempt(() => {
      const corpus = currentCorpus(run)
      const now = run.now()
      const found = run.deadline.bound(() => rankHits(corpus, readQuery(query), limit, now))
      if (!run.dryRun)
        appendLog(`${run.root}/.polydeukes/memory-log.jsonl`, logLine(found, run.mask?.(query, "") ?? query, now))
      return found
    })
    return hits instanceof Fault ? searchFailed(hits.message) : hits
  }
}
