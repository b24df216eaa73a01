// Reads a chain from the database, either as lines to verify or into a file.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Stream from "effect/Stream"
import { mkdir, open, rm } from "node:fs/promises"
import { dirname } from "node:path"
import { failedTo, ReplayLogError } from "../error.js"
import { headerLine, headerOf, versions } from "../format.js"
import type { LogSource } from "../reader.js"
import type { Query } from "./database.js"
import { selectHeader, selectLines } from "./tables.js"

export const chainName = (chain: string): string => `the chain ${JSON.stringify(chain)}`

export const headerRow: string = headerLine.trimEnd()

const storedHeader = (query: Query, chain: string): Effect.Effect<string, ReplayLogError> =>
  Effect.flatMap(selectHeader(query, chain), (header) =>
    header === undefined
      ? Effect.fail(new ReplayLogError({ kind: "NotALog", reason: `${chainName(chain)} is not in the database` }))
      : Effect.succeed(header)
  )

export const chainSource = (query: Query, chain: string): LogSource => ({
  name: chainName(chain),
  lines: Stream.unwrap(
    Effect.map(storedHeader(query, chain), (header) => {
      if (versions.map(headerOf).includes(header)) return selectLines(query, chain)
      const reason = `${chainName(chain)} has a header that this release does not read: ${header.slice(0, 100)}`
      return Stream.fail(new ReplayLogError({ kind: "Version", reason }))
    })
  )
})

/** Copies the lines to a file without verifying them, because a broken chain is evidence too. */
export const exportChain: (query: Query, chain: string, path: string) => Effect.Effect<void, ReplayLogError> =
  Effect.fnUntraced(function* (query, chain, path) {
    const onDisk = <A>(work: () => Promise<A>) => Effect.tryPromise({ try: work, catch: failedTo(`write ${path}`) })
    const lines = Stream.concat(Stream.succeed(yield* storedHeader(query, chain)), selectLines(query, chain))
    yield* onDisk(() => mkdir(dirname(path), { recursive: true }))
    yield* Effect.acquireUseRelease(
      onDisk(() => open(path, "wx", 0o600)),
      (file) => Stream.runForEach(lines, (line) => onDisk(() => file.appendFile(`${line}\n`))),
      // A partial file is removed, because it would verify and could be mistaken for the whole chain.
      (file, exit) => Effect.promise(() => file.close().finally(() => (Exit.isFailure(exit) ? rm(path) : undefined)))
    )
  })
