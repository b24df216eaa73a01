// Reads the files and links from which evidence is built.
import type { PlatformError } from "@effect/platform/Error"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import { lstatSync, readlinkSync, type Stats } from "node:fs"
import type { Unjudged } from "../../../Verdict.js"
import { errorCode } from "../../core/fault.js"
import { maxBytes } from "../../core/limits.js"
import { isBinary, judgedText, sniffedBytes } from "../../core/text.js"
import { unlessUnreadable } from "../../engine/runtime/files.js"
import { invalidInput, tooLarge } from "../../verbs/failures.js"
import type { LookUp } from "./follow.js"

// Effect 3 gives the reason as a word, and Effect 4 as a tagged value.
const isNotFound = (error: PlatformError): boolean => {
  const reason: unknown = "reason" in error && error.reason
  return reason === "NotFound" || Predicate.isTagged(reason, "NotFound")
}

const cannotRead = (path: string, { cause, message }: PlatformError): Unjudged =>
  invalidInput(`cannot read ${path}: ${cause instanceof Error ? cause.message : message}`)

export const entryAt = (path: string): Stats | undefined =>
  unlessUnreadable(() => lstatSync(path, { throwIfNoEntry: false }))

/** Looks a path up on the local disk. The paths that rules name are always there, because the config is. */
export const lookUpLocally: LookUp = (path) =>
  Effect.sync(() => {
    const entry = entryAt(path)
    return (entry?.isSymbolicLink() && unlessUnreadable(() => readlinkSync(path))) || entry !== undefined
  })

// Looks a path up through the `FileSystem` service. The service reports "not a link" by failing, which takes as long as
// a whole judgment. So it is not asked if the local disk has the path and it is not a link there.
export const lookUpIn =
  (fs: FileSystem): LookUp =>
  (path) =>
    entryAt(path)?.isSymbolicLink() === false
      ? Effect.succeed(true)
      : Effect.catchAll(fs.readLink(path), (error) => {
          const isThere = errorCode(error.cause) === "EINVAL"
          return isThere || isNotFound(error) ? Effect.succeed(isThere) : Effect.fail(cannotRead(path, error))
        })

export const textWithinLimit = (
  what: string,
  bytes: Uint8Array,
  size: number = bytes.length
): Effect.Effect<string, Unjudged> =>
  size > maxBytes && !isBinary(bytes) ? Effect.fail(tooLarge(what)) : Effect.succeed(judgedText(bytes))

/**
 * Reads the text of an existing file. If the file is over the size limit, only its start is read, to see if it is
 * binary.
 */
export const readText: (fs: FileSystem, file: string) => Effect.Effect<string, Unjudged> = Effect.fnUntraced(
  function* (fs, file) {
    const reading = Effect.mapError((error: PlatformError) => cannotRead(file, error))
    const { size, type } = yield* reading(fs.stat(file))
    if (type !== "File") return yield* Effect.fail(invalidInput(`${file} is not a regular file`))
    if (size <= maxBytes) return yield* textWithinLimit(file, yield* reading(fs.readFile(file)))
    const head = yield* reading(Stream.runHead(fs.stream(file, { chunkSize: sniffedBytes })))
    return yield* textWithinLimit(file, head._tag === "Some" ? head.value : new Uint8Array(), Number(size))
  }
)
