// Offers the embedded engine through the command line of pdks. It loads no Effect, so that it starts nearly as fast as
// Node itself.
import { pastSizeLimit } from "../internal/core/limits.js"
import { failedClosedPrefix, searchFailed, unreadableInput } from "../internal/core/outcome.js"
import { noDeadline } from "../internal/engine/runtime/deadline.js"
import type { Run } from "../internal/engine/runtime/run.js"
import { readCheckArguments, usage } from "../internal/pdks/checkArguments.js"
import { answerCheck, answerSearch, printSearchFailure } from "../internal/pdks/program.js"
import { type Printed, printCheckOutcome } from "../internal/pdks/reply.js"
import { openStdin, readUpToLimit } from "./readUpToLimit.js"

const words = process.argv.slice(2)
const isSearch = words[0] === "memory"

const answer = async (): Promise<Printed> => {
  const run: Run = { root: process.cwd(), env: process.env, now: Date.now, deadline: noDeadline, dryRun: false }
  if (isSearch) return answerSearch(words.slice(1), run)
  const args = readCheckArguments(words)
  if (args === undefined) return { status: 2, stdout: "", stderr: `${usage}\n` }
  const stdin = await readUpToLimit(openStdin())
  if (stdin === undefined) return printCheckOutcome(unreadableInput(pastSizeLimit("the input")))
  return answerCheck(args, stdin, run)
}

const afterCrash = ({ message }: Error): Printed =>
  isSearch
    ? printSearchFailure(searchFailed(message))
    : { status: 2, stdout: "", stderr: `${failedClosedPrefix}${message}\n` }

// If the process ends before there is an answer, its status must not permit the call.
process.exitCode = 2
void answer()
  .catch(afterCrash)
  .then(({ status, stdout, stderr }) => {
    process.exitCode = status
    if (stdout !== "") process.stdout.write(stdout)
    // An error on stderr is ignored. Unhandled, it would change the status to 1 and so lose the verdict.
    if (stderr !== "") process.stderr.on("error", () => {}).write(stderr)
  })
