// Verifies lines, wherever they come from.
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { type Chain, makeChain, type Verified } from "./chain.js"
import { ReplayLogError } from "./error.js"

/** A log's entries as text, in order and with no header. It may be read more than once. */
export interface Source<E = never, R = never> {
  /** What messages call the log. */
  readonly name: string
  readonly lines: Stream.Stream<string, E | ReplayLogError, R>
  /** For a file: the line of an entry that has been reached. */
  readonly lineOf?: (entry: number) => number
}

export const brokenEntry = (name: string, entry: number, why: string, line?: number): ReplayLogError =>
  new ReplayLogError({
    kind: "Broken",
    entry,
    reason: `entry ${entry}${line ? ` (line ${line})` : ""} of ${name} is bad: ${why}`
  })

const followLine = (
  { name, lineOf }: Source<unknown, unknown>,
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

/** The entries, each verified before it is emitted. Given a chain, it moves that along, so run it once. */
export const verifiedEntries = <E, R>(
  source: Source<E, R>,
  given?: Chain
): Stream.Stream<Verified, E | ReplayLogError, R> =>
  Stream.suspend(() => {
    const chain = given ?? makeChain()
    return Stream.mapEffect(source.lines, (line) => followLine(source, chain, line))
  })

/** Verifies every line, and gives the chain at its end, which a writer can take over. */
export const verifiedChain = <E, R>(
  source: Source<E, R>,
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
