/** A failure that the engine reports to its user. Anything else that is thrown is a crash. */
export class Fault extends Error {}

export const fail = (reason: string): never => {
  throw new Fault(reason)
}

export function ensure(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new Fault(reason)
}

/** Runs `work`, and returns a `Fault` that it throws. Any other error is thrown on. */
export const attempt = <A>(work: () => A): A | Fault => {
  try {
    return work()
  } catch (error) {
    if (error instanceof Fault) return error
    throw error
  }
}

/** Runs `work`. If it throws a `Fault`, the message gets `place` in front, so that the user knows where to look. */
export const within = <A>(place: string, work: () => A): A => {
  const result = attempt(work)
  return result instanceof Fault ? fail(`${place}: ${result.message}`) : result
}

/** Runs a system call or a parser, and turns whatever it throws into a `Fault` whose message starts with `prefix`. */
export const orFault = <A>(prefix: string, call: () => A): A => {
  try {
    return call()
  } catch (error) {
    return fail(prefix + (error as Error).message)
  }
}

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | null)?.code
