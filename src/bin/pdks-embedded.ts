#!/usr/bin/env node
// Speaks the command line of pdks. It loads no Effect, so that it starts nearly as fast as Node itself.
import { noDeadline } from "../internal/engine/runtime/deadline.js"
import type { Answer, Run } from "../internal/engine/runtime/run.js"
import { parseArguments, usage } from "../internal/pdks/checkArguments.js"
import { failedClosed, makeCovenantCheck } from "../internal/engine/judge/check.js"
import { pastSizeLimit } from "../internal/core/limits.js"
import { makeMemorySearch } from "../internal/engine/search/command.js"
import { openStdin, readUpToLimit } from "./readUpToLimit.js"

const answer = async ([command, ...words]: ReadonlyArray<string>): Promise<Answer> => {
  const run: Run = { root: process.cwd(), env: process.env, now: Date.now, deadline: noDeadline, dryRun: false }
  if (command === "memory") return makeMemorySearch()(words, run)
  if (command !== "covenant" || parseArguments(words) === undefined)
    return { status: 2, stdout: "", stderr: `${usage}\n` }
  const stdin = await readUpToLimit(openStdin())
  return stdin === undefined ? failedClosed(3, pastSizeLimit("the input")) : makeCovenantCheck()(words, stdin, run)
}

const args = process.argv.slice(2)
// Until there is an answer, whatever ends the process must not read as consent.
process.exitCode = 2
void answer(args)
  .catch(({ message }: Error): Answer =>
    args[0] === "memory" ? { status: 2, stdout: "", stderr: `pdks memory: ${message}\n` } : failedClosed(2, message)
  )
  .then(({ status, stdout, stderr }) => {
    process.exitCode = status
    if (stdout !== "") process.stdout.write(stdout)
    // With nobody to read the reason, the verdict must still stand: an unhandled error would make the status 1.
    if (stderr !== "") process.stderr.on("error", () => {}).write(stderr)
  })
