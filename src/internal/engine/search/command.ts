import { attempt, Fault } from "../../core/fault.js"
import { appendLog } from "../runtime/files.js"
import type { Answer, Run } from "../runtime/run.js"
import { readArguments } from "../../pdks/searchArguments.js"
import { type Corpus, loadCorpus } from "./corpus.js"
import { asJson, asLogLine, asTable } from "./output.js"
import { search } from "./search.js"
import { readQuery } from "./terms.js"

const rootsKept = 4

/** `pdks memory`, given the arguments after that word. Each instance remembers the roots it searched last. */
export const makeMemorySearch = (): ((args: ReadonlyArray<string>, run: Run) => Answer) => {
  const leastRecentFirst = new Map<string, Corpus>()

  const currentCorpus = (run: Run): Corpus => {
    const corpus = loadCorpus(run, leastRecentFirst.get(run.root))
    leastRecentFirst.delete(run.root)
    leastRecentFirst.set(run.root, corpus)
    for (const root of [...leastRecentFirst.keys()].slice(0, -rootsKept)) leastRecentFirst.delete(root)
    return corpus
  }

  const respond = (args: ReadonlyArray<string>, run: Run): string => {
    const { query, json, limit } = readArguments(args)
    const corpus = currentCorpus(run)
    const now = run.now()
    const hits = run.deadline.bound(() => search(corpus, readQuery(query), limit, now))
    const output = json ? asJson(hits) : asTable(hits)
    if (!run.dryRun) appendLog(`${run.root}/.polydeukes/memory-log.jsonl`, asLogLine(hits, query, now))
    return output
  }

  return (args, run) => {
    const output = attempt(() => respond(args, run))
    return output instanceof Fault
      ? { status: 2, stdout: "", stderr: `pdks memory: ${output.message}\n` }
      : { status: 0, stdout: output, stderr: "" }
  }
}
