// The embedded search: a query in, hits out.
import { attempt, Fault } from "../../core/fault.js"
import { type NoAnswer, searchFailed } from "../../core/outcome.js"
import type { Search } from "../../core/request.js"
import { appendLog } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { type Corpus, loadCorpus } from "./corpus.js"
import { type Hit, search } from "./search.js"
import { readQuery } from "./terms.js"

const rootsKept = 4
const defaultLimit = 20

const logLine = (hits: ReadonlyArray<Hit>, query: string, now: number): string => {
  const results = hits.map(({ id, matchPath }) => ({ id, matchPath }))
  return `${JSON.stringify({ at: new Date(now).toISOString(), command: "search", query, results })}\n`
}

/** The returned function remembers the roots that it searched last. */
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
      const found = run.deadline.bound(() => search(corpus, readQuery(query), limit, now))
      if (!run.dryRun) appendLog(`${run.root}/.polydeukes/memory-log.jsonl`, logLine(found, query, now))
      return found
    })
    return hits instanceof Fault ? searchFailed(hits.message) : hits
  }
}
