// Lets the embedded engine answer the command line of pdks.
import { attempt, Fault } from "../core/fault.js"
import { NoAnswer, searchFailed } from "../core/outcome.js"
import { readAdapterConfig } from "../engine/adapter/config.js"
import { makeProjects } from "../engine/adapter/projects.js"
import { maskOutcome, quoteMaskFor } from "../engine/adapter/quotes.js"
import { makeJudge } from "../engine/judge/check.js"
import type { Run } from "../engine/runtime/run.js"
import { makeSearch } from "../engine/search/memory.js"
import type { Hit } from "../engine/search/search.js"
import type { CheckArguments } from "./checkArguments.js"
import { type Printed, printCheckOutcome } from "./reply.js"
import { readSearchArguments } from "./searchArguments.js"
import { readSubject } from "./stdin.js"

/** Like pdks, this ignores the rules under `adapters.effect`. Secrets are still masked in what it prints and logs. */
export const answerCheck = ({ mode, ...settings }: CheckArguments, stdin: Uint8Array, run: Run): Printed => {
  const check = { ...settings, ...readSubject(mode, stdin) }
  const mask = quoteMaskFor(check, makeProjects(readAdapterConfig)(run.root))
  return printCheckOutcome(maskOutcome(makeJudge()(check, { ...run, mask }), mask))
}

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

/** `words` are the arguments that follow `memory`. */
export const answerSearch = (words: ReadonlyArray<string>, run: Run, search = makeSearch()): Printed => {
  const args = attempt(() => readSearchArguments(words))
  if (args instanceof Fault) return printSearchFailure(searchFailed(args.message))
  const { mask } = makeProjects(readAdapterConfig)(run.root).secrets().forRecords()
  const results = search(args, { ...run, mask })
  if (results instanceof NoAnswer) return printSearchFailure(results)
  return {
    status: 0,
    stdout: args.json ? `${JSON.stringify({ results })}\n` : results.map(hitRow).join(""),
    stderr: ""
  }
}
