import { FileSystem } from "@effect/platform/FileSystem"
import * as ParseResult from "@effect/schema/ParseResult"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import { describeIssue } from "../verbs/issues.js"
import { firstHash, nextHash } from "./chain.js"
import { failedTo, ReplayLogError } from "./error.js"
import { Entry, eventOf, header, maxLineBytes } from "./format.js"

/** How far a reading has come. */
interface Position {
  entries: number
  hash: string
  /** The length of the whole lines. It is 0 until the header is read. */
  bytes: number
  tornBytes: number
  /** The last line is whole but for its line feed. */
  lacksLineEnd: boolean
}

export const atStart = (): Position => ({ entries: 0, hash: firstHash, bytes: 0, tornBytes: 0, lacksLineEnd: false })

const lineFeed = 10
const maxHeaderBytes = 64 * 1024
const utf8 = new TextDecoder("utf-8", { fatal: true })

const parseJson = Option.liftThrowable((line: Uint8Array): unknown => JSON.parse(utf8.decode(line)))

const isBlank = (line: Uint8Array): boolean => line.every((byte) => [9, 10, 13, 32].includes(byte))

const validate = ParseResult.validateEither(Entry, { onExcessProperty: "error" })

/** The value itself, since the schema's copy would reorder the keys of an input. */
export const asEntry = (json: unknown): Either.Either<Entry, string> =>
  Either.mapBoth(validate(json), { onLeft: (issue) => describeIssue("entry", issue), onRight: () => json as Entry })

const notALog = (path: string, why: string): ReplayLogError =>
  new ReplayLogError({ kind: "NotALog", reason: `${path} is not a replay log: ${why}` })

const noHeader = (path: string): ReplayLogError => notALog(path, "its first line is not a log's header in UTF-8")

const checkHeader = (path: string, json: unknown): ReplayLogError | undefined => {
  if (!Predicate.isRecord(json) || json.format !== header.format) return noHeader(path)
  if (json.version === header.version) return Object.keys(json).length === 2 ? undefined : noHeader(path)
  const reason = `${path} is a replay log of version ${JSON.stringify(json.version)}, and this release reads version 1`
  return new ReplayLogError({ kind: "Version", reason })
}

const follow = (previous: string, json: unknown): Either.Either<Entry, string> =>
  Either.flatMap(asEntry(json), (entry) =>
    Either.try({
      try: () => nextHash(previous, eventOf(entry), entry.context.roots),
      catch: (error) => `it cannot be hashed (${(error as Error).message})`
    }).pipe(
      Either.filterOrLeft(
        (hash) => hash === entry.hash,
        () => "its hash does not match, so it was changed or moved, or an entry before it was removed"
      ),
      Either.map(() => entry)
    )
  )

/** Takes a file's bytes piece by piece, and then `undefined` for its end. */
const makeParser = (path: string, position: Position) => {
  let pending: Array<Uint8Array> = []
  let pendingBytes = 0
  let lineNumber = 1

  const broken = (why: string): ReplayLogError => {
    const entry = position.entries + 1
    const reason = `entry ${entry} (line ${lineNumber}) of ${path} is bad: ${why}`
    return new ReplayLogError({ kind: "Broken", entry, reason })
  }

  const takeLine = (isEnded: boolean): Entry | ReplayLogError | undefined => {
    const line = Buffer.concat(pending)
    pending = []
    pendingBytes = 0
    const json = parseJson(line)
    let entry: Entry | undefined
    if (lineNumber === 1) {
      const problem = checkHeader(path, Option.getOrUndefined(json))
      if (problem !== undefined) return problem
    } else if (Option.isSome(json)) {
      const followed = follow(position.hash, json.value)
      if (Either.isLeft(followed)) return broken(followed.left)
      entry = followed.right
      position.entries++
      position.hash = entry.hash
    } else if (!isBlank(line)) {
      if (isEnded) return broken("it is not JSON in UTF-8")
      position.tornBytes = line.length
      return undefined
    }
    lineNumber++
    position.bytes += line.length
    position.lacksLineEnd = !isEnded
    return entry
  }

  return function* (piece: Uint8Array | undefined): Generator<Entry | ReplayLogError | undefined> {
    if (piece === undefined) return pendingBytes > 0 || lineNumber === 1 ? yield takeLine(false) : undefined
    for (let start = 0, end = 0; start < piece.length; start = end) {
      end = piece.indexOf(lineFeed, start) + 1 || piece.length
      pending.push(piece.subarray(start, end))
      pendingBytes += end - start
      if (lineNumber === 1 && pendingBytes > maxHeaderBytes) yield noHeader(path)
      if (pendingBytes > maxLineBytes) yield broken("it is larger than the limit of 256 MiB")
      if (piece[end - 1] === lineFeed) yield takeLine(true)
    }
  }
}

/** Opening a pipe could wait for ever, and a device is nothing to write to or change the mode of. */
export const ensureRegularFile = (path: string): Effect.Effect<void, ReplayLogError, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => fs.stat(path)).pipe(
    Effect.mapError(failedTo(`read ${path}`)),
    Effect.flatMap(({ type }) => (type === "File" ? Effect.void : notALog(path, "it is not a regular file")))
  )

/** The entries, each verified before it is emitted. It moves `position` along, so run it once. */
export const readEntries = (path: string, position: Position): Stream.Stream<Entry, ReplayLogError, FileSystem> =>
  Stream.unwrap(
    Effect.gen(function* () {
      yield* ensureRegularFile(path)
      const parse = makeParser(path, position)
      return (yield* FileSystem).stream(path).pipe(
        Stream.mapError(failedTo(`read ${path}`)),
        Stream.concat(Stream.succeed(undefined)),
        Stream.mapConcatEffect((piece) => {
          const entries: Array<Entry> = []
          for (const parsed of parse(piece)) {
            if (parsed instanceof ReplayLogError) return Effect.fail(parsed)
            if (parsed !== undefined) entries.push(parsed)
          }
          return Effect.succeed(entries)
        })
      )
    })
  )

export const tornNotice = (path: string, { entries, tornBytes }: Pick<Position, "entries" | "tornBytes">): string =>
  `${path} ends in a torn line of ${tornBytes} bytes, after ${entries} whole entries`
