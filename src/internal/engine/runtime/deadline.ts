import { createContext, Script } from "node:vm"
import { errorCode } from "../../core/fault.js"

export class Expired extends Error {}

export interface Deadline {
  /**
   * Runs `work`, stopping it wherever it is when time runs out. A stop skips `finally` blocks, so `work` must hold
   * no resource and leave no cache half written.
   */
  readonly bound: <A>(work: () => A) => A
  /** For loops that do I/O, which `bound` must not stop. */
  readonly check: () => void
}

export const noDeadline: Deadline = { bound: (work) => work(), check: () => {} }

const longestVmTimeout = 2 ** 32 - 1

// Only V8's own termination can stop a regular expression mid-match, and `vm` is the way to ask for it.
let runner: { readonly script: Script; readonly context: { work?: (() => unknown) | undefined } } | undefined

export const deadlineIn = (millis: number): Deadline => {
  const end = performance.now() + millis
  const remaining = (): number => {
    const left = end - performance.now()
    if (left <= 0) throw new Expired()
    return left
  }
  return {
    check: remaining,
    bound: <A>(work: () => A): A => {
      const timeout = Math.min(Math.ceil(remaining()), longestVmTimeout)
      runner ??= { script: new Script("work()"), context: createContext({}) }
      runner.context.work = work
      try {
        return runner.script.runInContext(runner.context, { timeout }) as A
      } catch (error) {
        throw errorCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new Expired() : error
      } finally {
        runner.context.work = undefined
      }
    }
  }
}
