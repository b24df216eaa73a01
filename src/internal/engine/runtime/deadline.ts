// Only V8 itself can stop a regular expression in the middle of a match, and a `vm` timeout is the way to ask for that.
// The timeout starts a watchdog thread, which costs more than most checks do. So work that can show that it is short
// runs without a watchdog.
import { createContext, Script } from "node:vm"
import { isMainThread } from "node:worker_threads"
import { errorCode } from "../../core/fault.js"
import { lazy } from "../../core/lazy.js"

export class Expired extends Error {}

/** Thrown when Ctrl-C stopped the work. By then the signal has been passed on to the process. */
export class Interrupted extends Error {}

export interface Deadline {
  /**
   * Runs `work`, and stops it wherever it is when the time runs out. Stopping skips `finally` blocks, so `work` must
   * hold no resource and must never leave a cache half written.
   */
  readonly bound: <A>(work: () => A) => A
  /**
   * Like `bound`, but cheaper for short work. `work` must call `spend` before each operation that takes time. It first
   * runs with no watchdog. If it would spend too much, it is run again under one, so it must be safe to repeat.
   */
  readonly metered: <A>(work: () => A) => A
  /** Throws `Expired` if the time has run out. Loops that do I/O call this, because `bound` must not stop them. */
  readonly check: () => void
}

const longestUnwatchedMs = 200
const longestVmTimeout = 2 ** 32 - 1

// The steps that the running `metered` work may still spend. This is the engine's only module-level variable, which
// saves passing a meter to every function that calls `spend`. Metered work is synchronous and the value is reset when
// it ends, so nothing carries over from one check to another.
let allowance = Infinity

const overspent = new Error("the work needs a watchdog")

/** Declares an upper bound on the cost of the next operation, in steps of about a nanosecond. */
export const spend = (steps: number): void => {
  if ((allowance -= steps) < 0) throw overspent
}

/** Runs `work`, and returns `overspent` if it spent too much, even if `work` itself caught that error. */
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

/** `vm` swallows the SIGINT that interrupts a script, so this delivers the signal to the process again. */
const passOnSigint = (): Interrupted => {
  if (!process.emit("SIGINT", "SIGINT")) process.kill(process.pid, "SIGINT")
  return new Interrupted("interrupted by SIGINT")
}

/** A `vm` context takes longer to make than most checks take, so one serves them all. */
const runner = lazy(() => ({ script: new Script("work()"), context: createContext({}) }))

const watched = <A>(millis: number, work: () => A): A => {
  // A SIGINT listener cannot run while this thread is busy, so `vm` must interrupt the work. If there is no listener,
  // the signal ends the process and needs no help.
  const breakOnSigint = isMainThread && process.listenerCount("SIGINT") > 0
  if (millis === Infinity && !breakOnSigint) return work()
  const { script, context } = runner()
  context.work = work
  try {
    const timeout = Math.min(Math.ceil(millis), longestVmTimeout)
    return script.runInContext(context, { timeout, breakOnSigint }) as A
  } catch (error) {
    if (errorCode(error) === "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw passOnSigint()
    throw errorCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new Expired() : error
  } finally {
    context.work = undefined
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
      // A step takes longer on a cold or busy machine, so most of the remaining time is kept as a margin.
      const result = withinAllowance(Math.min(remaining() / 8, longestUnwatchedMs), work)
      return result === overspent ? watched(remaining(), work) : (result as A)
    }
  }
}

export const noDeadline: Deadline = deadlineIn(Infinity)
