// The embedded engine behind the command line of pdks.
import { attempt, Fault } from "../core/fault.js"
import { NoAnswer, searchFailed } from "../core/outcome.js"
import { makeJudge } from "../engine/judge/check.js"
import type { Run } from "../engine/runtime/run.js"
import { makeSearch } from "../engine/search/memory.js"
import type { Hit } from "../engine/search/search.js"
import type { CheckArguments } from "./checkArguments.js"
import { type Printed, printCheckOutcome } from "./reply.js"
import { readSearchArguments } from "./searchArguments.js"
import { readSubject } from "./stdin.js"

export const answerCheck = ({ mode, ...settings }: CheckArguments, stdin: Uint8Array, run: Run): Printed =>
  printCheckOutcome(makeJudge()({ ...settings, ...readSubject(mode, stdin) }, run))

const hitRow = ({ id, matchPath, status, stale, supersededBy, trust, docTitle, sectionTitle }: Hit): string => {
  const states = [status]
  if (stale) states.push("stale")
  if (supersededBy.length > 0) states.push(`superseded by ${supersededBy.join(" ")}`)
  const title = sectionTitle === "" ? docTitle : `${docTitle} › ${sectionTitle}`
  // A tab or line break in a title would otherwise pass for another column or hit.
  const columns = [id, matchPath, states.join(", "), trust, title].map((column) => column.replace(/[\t\n\r]/g, " "))
  return `${columns.join("\t")}\n`
}

export const printSearchFailure = ({ reason }: NoAnswer): Printed => ({ status: 2, stdout: "", stderr: reason })

/** `words` are those after `memory`. */
export const answerSearch = (words: ReadonlyArray<string>, run: Run, search = makeSearch()): Printed => {
  const args = attempt(() => readSearchArguments(words))
  if (args instanceof Fault) return printSearchFailure(searchFailed(args.message))
  const results = search(args, run)
  if (results instanceof NoAnswer) return printSearchFailure(results)
  return {
    status: 0,
    stdout: args.json ? `${JSON.stringify({ results })}\n` : results.map(hitRow).join(""),
    stderr: ""
  }
}
