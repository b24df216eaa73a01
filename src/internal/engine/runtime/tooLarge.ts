import { NoAnswer } from "../../core/outcome.js"

/** Ends a check that would take more memory than a host can spare. `what` starts the message: "a command has". */
export const refuseAsTooLarge = (what: string, limit: number, units: string): never => {
  throw new NoAnswer("TooLarge", `${what} more than the limit of ${limit.toLocaleString("en-US")} ${units}`)
}

/** Runs `work`, and returns a `NoAnswer` that it throws, such as the one from `refuseAsTooLarge`. */
export const unlessTooLarge = <A>(work: () => A): A | NoAnswer => {
  try {
    return work()
  } catch (error) {
    if (error instanceof NoAnswer) return error
    throw error
  }
}
