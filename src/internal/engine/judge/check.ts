import { attempt, fail, Fault } from "../../core/fault.js"
import type { Answer, Run } from "../runtime/run.js"
import { type Fields, isString, withoutBom } from "../../core/values.js"
import { type Arguments, parseArguments, usage } from "../../pdks/checkArguments.js"
import { withBaseline } from "./baseline.js"
import { judgeCalls } from "./calls.js"
import type { Config } from "../config/config.js"
import { makeConfigLoader } from "../config/configCache.js"
import { readDiff } from "../diff/reader.js"
import { type Input, readInput, readInputFailure } from "./input.js"
import { tryRepair } from "./repair.js"
import { appendRows, telemetryPath } from "./telemetry.js"

/** An input may be given already parsed. */
type CovenantCheck = (words: ReadonlyArray<string>, stdin: string | Uint8Array | Fields, run: Run) => Answer

const utf8 = new TextDecoder()

const read = (mode: Arguments["mode"], stdin: string | Fields): Input => {
  if (!isString(stdin) || mode === "input") return readInput(stdin)
  return mode === "diff" ? readDiff(stdin) : fail(readInputFailure(stdin))
}

const answer = (status: number, messages: ReadonlyArray<string>): Answer => ({
  status,
  stdout: "",
  stderr: messages.map((message) => `${message}\n`).join("")
})

export const failedClosed = (status: 2 | 3, reason: string): Answer =>
  answer(status, [`covenant check failed closed: ${reason}`])

const failClosed = (status: 2 | 3, fault: Fault, log: string, run: Run): Answer => {
  appendRows(run, log, [["blocked", "covenant-check", "-"]])
  return failedClosed(status, fault.message)
}

// A deep value, or a pattern on a long text, can exhaust the stack. That refusal must leave its row too.
const withinStack = <A>(work: () => A): A => {
  try {
    return work()
  } catch (error) {
    // By name, since the error may come from the deadline's realm.
    if ((error as Error).name === "RangeError")
      return fail(`a rule cannot read this input: ${(error as Error).message}`)
    throw error
  }
}

const judge = (stdin: string | Fields, config: Config, args: Arguments, run: Run): Answer => {
  const log = telemetryPath(run, args.telemetryPath, config.logPath)
  const input = attempt(() => read(args.mode, stdin))
  if (input instanceof Fault) return failClosed(3, input, log, run)

  const judgeInput = (): Answer => {
    if (input.calls.length === 0) return answer(0, [])
    const judged = attempt(() => withinStack(() => judgeCalls(input, config, args, run)))
    if (judged instanceof Fault) return failClosed(2, judged, log, run)
    appendRows(run, log, judged.rows)
    return answer(judged.isBlocked ? 2 : 0, judged.messages)
  }
  return input.session === undefined || run.dryRun ? judgeInput() : withBaseline(config.entries, log, run, judgeInput)
}

/** `pdks covenant`, given the words after it. The returned function keeps the configs that it has compiled. */
export const makeCovenantCheck = (): CovenantCheck => {
  const load = makeConfigLoader()
  return (words, given, run) => {
    const args = parseArguments(words)
    if (args === undefined) return answer(2, [usage])
    const stdin = given instanceof Uint8Array ? utf8.decode(given) : isString(given) ? withoutBom(given) : given

    const loaded = attempt(() => load(run.root, args.configLayer))
    if (loaded instanceof Fault) return failClosed(2, loaded, telemetryPath(run, args.telemetryPath), run)
    const { config } = loaded
    if (!(config instanceof Fault)) return judge(stdin, config, args, run)

    const repaired = args.mode === "input" ? tryRepair(loaded, config, stdin, run.root) : config
    if (repaired instanceof Fault) return failClosed(2, repaired, telemetryPath(run, args.telemetryPath), run)
    const { name, logPath } = repaired
    appendRows(run, telemetryPath(run, args.telemetryPath, logPath), [["advised", "covenant-check", name]])
    return answer(0, [
      `covenant check: ${name} does not load (${config.message}) — this call rewrites it into one that does; advised, not judged`
    ])
  }
}
