// Verifies the lines of a log, whether they come from a file or a database.
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { type Chain, makeChain, type Verified } from "./chain.js"
import { ReplayLogError } from "./error.js"

/** A log's entries as lines of text, in order and without the header. The lines can be read more than once. */
export interface LogSource<E = never, R = never> {
  /** The name of the log in messages. */
  readonly name: string
  readonly lines: Stream.Stream<string, E | ReplayLogError, R>
  /** Gives the line number of an entry that has already been read. Only a file has this. */
  readonly lineOf?: (entry: number) => number
}

export const brokenEntry = (name: string, entry: number, why: string, line?: number): ReplayLogError =>
  new ReplayLogError({
    kind: "Broken",
    entry,
    reason: `entry ${entry}${line ? ` (line ${line})` : ""} of ${name} is bad: ${why}`
  })

const followLine = (
  { name, lineOf }: LogSource<unknown, unknown>,
  chain: Chain,
  line: string
): Effect.Effect<Verified, ReplayLogError> => {
  try {
    return Effect.succeed(chain.follow(JSON.parse(line)))
  } catch (error) {
    // The parser's own message would quote the line.
    const why = error instanceof SyntaxError ? "it is not JSON in UTF-8" : (error as Error).message
    const entry = chain.entries() + 1
    return Effect.fail(brokenEntry(name, entry, why, lineOf?.(entry)))
  }
}

/**
 * Streams the entries, and verifies each before emitting it. If a chain is given, the stream advances it, and so must
 * be run only once.
 */
export const verifiedEntries = <E, R>(
  source: LogSource<E, R>,
  given?: Chain
): Stream.Stream<Verified, E | ReplayLogError, R> =>
  Stream.suspend(() => {
    const chain = given ?? makeChain()
    return Stream.mapEffect(source.lines, (line) => followLine(source, chain, line))
  })

/** Verifies every line, and returns the chain at the log's end, from which a writer can continue. */
export const verifiedChain = <E, R>(
  source: LogSource<E, R>,
  expect?: string | undefined
): Effect.Effect<Chain, E | ReplayLogError, R> =>
  Effect.gen(function* () {
    const chain = makeChain()
    yield* Stream.runForEach(source.lines, (line) => followLine(source, chain, line))
    if (expect === undefined || expect.toLowerCase() === chain.hash()) return chain
    const end = `${source.name} ends after entry ${chain.entries()} with ${chain.hash()}`
    const reason = `${end}, not the expected hash: it was cut, extended or rewritten`
    return yield* Effect.fail(new ReplayLogError({ kind: "Mismatch", reason }))
  })
