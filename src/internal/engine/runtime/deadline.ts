// Only V8's own termination can stop a regular expression mid-match, and `vm` is the way to ask for it. That starts a
// watchdog thread, which costs more than most checks, so work that can prove itself short runs without one.
import { createContext, Script } from "node:vm"
import { isMainThread } from "node:worker_threads"
import { errorCode } from "../../core/fault.js"

export class Expired extends Error {}

/** Ctrl-C stopped the work. The process has been given its signal. */
export class Interrupted extends Error {}

export interface Deadline {
  /**
   * Runs `work`, stopping it wherever it is when time runs out. A stop skips `finally` blocks, so `work` must hold
   * no resource and leave no cache half written.
   */
  readonly bound: <A>(work: () => A) => A
  /**
   * As `bound`, for work that calls `spend` before each thing that takes time. It starts with no watchdog, and starts
   * again under one if it would spend too much, so it must be safe to repeat.
   */
  readonly metered: <A>(work: () => A) => A
  /** For loops that do I/O, which `bound` must not stop. */
  readonly check: () => void
}

const longestUnwatchedMs = 200
const longestVmTimeout = 2 ** 32 - 1

// The engine is synchronous, so one meter serves every check.
let allowance = Infinity

const overspent = new Error("the work needs a watchdog")

/** Declares the most that the next piece of work can take, in steps of about a nanosecond. */
export const spend = (steps: number): void => {
  if ((allowance -= steps) < 0) throw overspent
}

/** Gives `overspent` in place of a result, even if `work` caught it on the way. */
const withinAllowance = <A>(millis: number, work: () => A): A | Error => {
  allowance = millis * 1e6
  try {
    const result = work()
    return allowance < 0 ? overspent : result
  } catch (error) {
    if (allowance < 0) return overspent
    throw error
  } finally {
    allowance = Infinity
  }
}

/** `vm` kept the signal from the process's own listeners. */
const passOnSigint = (): Interrupted => {
  if (!process.emit("SIGINT", "SIGINT")) process.kill(process.pid, "SIGINT")
  return new Interrupted("interrupted by SIGINT")
}

let runner: { readonly script: Script; readonly context: { work?: (() => unknown) | undefined } } | undefined

const watched = <A>(millis: number, work: () => A): A => {
  // A listener cannot run while the thread is busy. Without one, the signal ends the process by itself.
  const breakOnSigint = isMainThread && process.listenerCount("SIGINT") > 0
  if (millis === Infinity && !breakOnSigint) return work()
  runner ??= { script: new Script("work()"), context: createContext({}) }
  runner.context.work = work
  try {
    const timeout = Math.min(Math.ceil(millis), longestVmTimeout)
    return runner.script.runInContext(runner.context, { timeout, breakOnSigint }) as A
  } catch (error) {
    if (errorCode(error) === "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw passOnSigint()
    throw errorCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new Expired() : error
  } finally {
    runner.context.work = undefined
  }
}

export const deadlineIn = (millis: number): Deadline => {
  const end = performance.now() + millis
  const remaining = (): number => {
    const left = end - performance.now()
    if (left <= 0) throw new Expired()
    return left
  }
  return {
    check: remaining,
    bound: (work) => watched(remaining(), work),
    metered: <A>(work: () => A): A => {
      // A step takes longer on a cold or busy machine, so most of the time left is kept as a margin.
      const result = withinAllowance(Math.min(remaining() / 8, longestUnwatchedMs), work)
      return result === overspent ? watched(remaining(), work) : (result as A)
    }
  }
}

export const noDeadline: Deadline = deadlineIn(Infinity)
